"""Looks for nodes of one signature that the framework accepts, and for the ways it refuses."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from random import Random

from recorder.backend import Backend
from recorder.case import Answer, Node, Tensor
from recorder.dice import at_most
from recorder.drafting import Drafter
from recorder.edits import Editor
from recorder.rows import rows
from recorder.selection import Finding, behaviour
from recorder.signature import Draft, Signature, Slot

MAX_CRASHES = 25  # each costs a fork
MAX_RANK = 7
DIGITS = re.compile(r"\d+")


class Search:
    def __init__(self, backend: Backend, signature: Signature, random: Random) -> None:
        self.backend = backend
        self.signature = signature
        self.random = random
        self.drafter = Drafter(backend, signature, random)
        self.findings: list[Finding] = []
        self.first_refusal = ""
        self._valid: list[Draft] = []
        self._sharp: list[Draft] = []  # valid, with every size known
        self._refused: dict[str, tuple[Draft, Answer]] = {}  # the latest for each message
        self._retries: Counter[str] = Counter()
        self._used: Counter[Slot | str] = Counter()
        self._essences: set[Hashable] = set()
        self._behaviours: set[str] = set()
        self._asked = self._last_news = self._crashes = 0

    def run(self, starters: Sequence[Node], patience: int) -> list[Finding]:
        """Goes on until `patience` questions in a row have shown nothing new."""
        for node in starters:
            self._pursue(self.signature.adopt(node), repairs=2, keep=False)
        self._last_news = start = self._asked
        while self._crashes < MAX_CRASHES:
            limit = patience * self._persistence(patience)
            if self._asked - self._last_news > limit or self._asked - start > limit + 4 * patience:
                break
            self._step()
        if not self.backend.infers:
            self._try_empty_tensors()
        return self.findings

    def _persistence(self, patience: int) -> int:
        """How many times longer to try, while valid nodes are scarce."""
        if not self.signature.params or len(self._sharp) > patience // 2:
            return 1
        return 3 if len(self._sharp) > 3 else 12

    def _step(self) -> None:
        roll = self.random.random()
        if self._sharp and roll < 0.25:
            self._try_unused_option()
        elif self._valid and roll < (0.85 if self._sharp else 0.5):
            pool = self._sharp if self._sharp and roll < 0.7 else self._valid
            draft = self.random.choice(pool)
            for _ in range(self.random.choice((1, 1, 2, 3))):
                editor = Editor(self.drafter, draft)
                draft = self.drafter.fit(editor.mutate(), editor.dice)
            self._pursue(draft, repairs=2)
        elif self._refused and not self._valid and roll < 0.7:
            self._retry_rarest()
        else:
            blank = self.backend.infers and self.random.random() < 0.7
            found = self._pursue(self.drafter.fresh(blank), repairs=4)
            if found is not None and blank:
                self._sharpen(found)

    def _try_unused_option(self) -> None:
        """Adds to a valid draft an attribute or an input that few valid drafts have."""
        draft = self.random.choice(self._sharp[-20:])
        options: list[Slot | str] = [
            name for name in self.signature.attrs if name not in draft.attrs
        ]
        options += [slot for slot, tensor in draft.inputs.items() if tensor is None]
        editor = Editor(self.drafter, draft)
        if not options:
            self._pursue(editor.mutate(), repairs=2)
            return
        option = min(self.random.choices(options, k=3), key=self._used.__getitem__)
        if isinstance(option, str):
            self._pursue(editor.attr(option), repairs=3, suspect=option)
            return
        draft, following = editor.input(option), (option[0] + 1, 0)
        if following in options and self.random.random() < 0.4:  # some come in pairs
            draft = Editor(self.drafter, draft).input(following)
        self._pursue(draft, repairs=3, suspect=option)

    def _retry_rarest(self) -> None:
        """A message that is seldom seen comes from a late check, and so is close to success."""
        message = min(self._refused, key=self._retries.__getitem__)
        self._retries[message] += 3
        draft, answer = self._refused[message]
        self._pursue(Editor(self.drafter, draft).repair(answer.text), repairs=3)

    def _sharpen(self, draft: Draft) -> None:
        """Makes the inputs known one by one, so that a refusal points at the latest."""
        slots = list(draft.inputs)
        if self.random.random() < 0.3:
            self.random.shuffle(slots)
        for slot in slots:
            for _ in range(2):
                if (old := draft.inputs.get(slot)) is None or old.shape is not None:
                    break
                tensor = self.drafter.tensor(draft, slot, old.dtype, self.drafter.dice(draft))
                draft = self._pursue(draft.with_input(slot, tensor), 3, suspect=slot) or draft

    def _try_empty_tensors(self) -> None:
        """Kernels skip their checks on empty tensors, so these only come from valid nodes."""
        for draft in at_most(1, self._valid, self.random):
            self._pursue(Editor(self.drafter, draft).rename(0), repairs=0, empty=True)

    def _pursue(
        self,
        draft: Draft,
        repairs: int,
        suspect: Slot | str | None = None,
        keep: bool = True,
        empty: bool = False,
    ) -> Draft | None:
        """Asks about the draft, and repairs it while it is refused."""
        dice = self.drafter.dice(draft)
        for remaining in range(repairs, -1, -1):
            draft = self.drafter.fit(draft, dice)
            answer = self._ask(draft, keep, empty)
            if answer is None:
                break
            if answer.ok:
                return draft
            if remaining:
                suspect = suspect if isinstance(suspect, str) or suspect in draft.inputs else None
                draft = Editor(self.drafter, draft).repair(answer.text, suspect)
        return None

    def _ask(self, draft: Draft, keep: bool, empty: bool) -> Answer | None:
        self._asked += 1
        tensors = [tensor for _, tensor in draft.tensors()]
        if not all(_is_worth_asking(tensor, empty or self.backend.infers) for tensor in tensors):
            return None
        node = self.signature.node(draft)
        answer = self.backend.ask(node)
        if answer is None:
            self._crashes += 1
            return None
        if answer.wanted:
            slots = list(draft.inputs)
            self.drafter.wanted.update(slots[index][0] for index in answer.wanted)
        clear = self.backend.is_clear(node, answer)
        if answer.ok and not clear:
            return None
        self._learn(draft, answer)
        if clear and keep:
            self._keep(Finding(node, answer, behaviour(answer)))
        return answer

    def _learn(self, draft: Draft, answer: Answer) -> None:
        if not answer.ok:
            self.first_refusal = self.first_refusal or answer.text
            if not self._valid:
                message = DIGITS.sub("", re.sub(r"[\[{(].*?[\]})]", "", answer.text))
                self._refused[message] = draft, answer
                self._retries[message] += 1
            return
        # Drafts that differ only in types would crowd out the others as parents.
        essence = (tuple(rows(draft)), tuple(draft.attrs), behaviour(answer))
        if essence in self._essences:
            return
        self._essences.add(essence)
        self._valid.append(draft)
        tensors = draft.tensors()
        if all(tensor.known for _, tensor in tensors):
            self._sharp.append(draft)
            self._used.update([*draft.attrs, *dict(tensors)])
            for slot, tensor in tensors:
                self.drafter.good_ranks[slot[0]].append(len(tensor.shape or ()))

    def _keep(self, finding: Finding) -> None:
        self.findings.append(finding)
        if finding.behaviour not in self._behaviours:
            self._behaviours.add(finding.behaviour)
            self._last_news = self._asked


def _is_worth_asking(tensor: Tensor, may_be_empty: bool) -> bool:
    shape = tensor.shape or ()
    # An empty vector is an ordinary list of axes or sizes.
    return len(shape) <= MAX_RANK and (may_be_empty or 0 not in shape or tensor.data == ())
