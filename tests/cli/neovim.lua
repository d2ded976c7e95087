-- Edits two files in Neovim as a user would, and writes what it saw to seen.json.
local seen = {}

local function messages()
  return vim.tbl_map(function(item) return item.message end, vim.diagnostic.get(0))
end

local function await(condition)
  assert(vim.wait(60000, condition, 10), 'timed out')
end

local function ask(method, line, character)
  local params = {
    textDocument = { uri = vim.uri_from_bufnr(0) },
    position = { line = line, character = character },
    options = { tabSize = 2, insertSpaces = true },
  }
  local _, reply = next(vim.lsp.buf_request_sync(0, 'textDocument/' .. method, params, 60000))
  return reply.result
end

local function group(line, column)
  return vim.fn.synIDattr(vim.fn.synIDtrans(vim.fn.synID(line, column, true)), 'name')
end

local function edit_rules()
  vim.cmd('edit up.shape')
  await(function() return #messages() > 0 end)
  seen.mistakes = messages()
  vim.api.nvim_buf_set_lines(0, 1, 2, true, { '[n]->[doubled(n)]' })
  await(function() return #messages() > 0 and messages()[1] ~= seen.mistakes[1] end)
  seen.failures = messages()
  seen.hover = ask('hover', 1, 8).contents.value
  seen.definition = vim.fn.fnamemodify(vim.uri_to_fname(ask('definition', 1, 8).uri), ':t')
  seen.completion = ask('completion', 1, 10).items[1].label
  vim.lsp.util.apply_text_edits(ask('formatting', 0, 0), vim.api.nvim_get_current_buf(), 'utf-16')
  seen.rule_groups = { group(1, 1), group(1, 4), group(2, 11), group(3, 11), group(3, 28) }
  vim.cmd('write')
end

local function edit_cases()
  vim.cmd('edit up.infer')
  await(function() return #messages() > 0 end)
  seen.case_failures = messages()
  seen.case_groups = { group(1, 1), group(1, 4), group(2, 2) }
end

local ok, failure = pcall(function()
  edit_rules()
  edit_cases()
end)
seen.failure = not ok and failure or nil
vim.fn.writefile({ vim.fn.json_encode(seen) }, 'seen.json')
vim.cmd('qall!')
