"""The page of `dimly model --html`, in headless Chromium. DIMLY names another binary."""

import itertools
import json
import os
import shutil
import subprocess
from pathlib import Path

import onnx
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("DIMLY", ROOT / "build" / "dimly")).resolve()
MODELS = ROOT / "tests" / "models"
LAYER = MODELS / "layer.onnx"


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    # Chromium refuses its sandbox to root, and containers have little shared memory.
    for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage"):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


class Page:
    def __init__(self, driver, folder: Path):
        self.driver, self.folder = driver, folder

    def open(self, model, *options, width=1100, scheme="light"):
        if isinstance(model, onnx.ModelProto):
            onnx.save(model, self.folder / "m.onnx")
            model = self.folder / "m.onnx"
        dimly(model, "--html", self.folder / "page.html", *options)
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        media = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", media)
        self.driver.get((self.folder / "page.html").as_uri())

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return "\n".join(found.text for found in self.all(selector))

    def type(self, selector, text):
        self.all(selector)[0].send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, text)

    def totals(self):
        exact = [card.get_attribute("title") for card in self.all("#totals strong")]
        return [int(text.replace(",", "")) for text in exact]


@pytest.fixture
def page(browser, tmp_path):
    yield Page(browser, tmp_path)
    # An exception would be here, and so would a request that the page's policy refused.
    assert browser.get_log("browser") == []


def dimly(*arguments):
    return subprocess.run([BINARY, "model", *arguments], capture_output=True, text=True).stdout


def chain(names, op="Relu"):
    nodes = [onnx.helper.make_node(op, [a], [b]) for a, b in itertools.pairwise(names)]
    ends = [onnx.helper.make_tensor_value_info(names[0], 1, ["n", 4])]
    return onnx.helper.make_model(
        onnx.helper.make_graph(nodes, "g", ends, [onnx.ValueInfoProto(name=names[-1])])
    )


@pytest.mark.parametrize(("batch", "seq"), [(3, 7), (0, 1), (100001, 1023)])
def test_typing_sizes_gives_what_the_command_does(page, batch, seq):
    page.open(LAYER)
    page.type("[name=batch]", batch)
    page.type("[name=seq]", seq)
    sizes = [f"--dim=batch={batch}", f"--dim=seq={seq}"]
    cost = json.loads(dimly(LAYER, "--json", "--cost", *sizes))["cost"]
    names = ("parameters", "parameter_bytes", "flops", "peak_bytes")
    assert page.totals() == [cost[name] for name in names]
    assert f"[{batch},{seq},50257]" in page.text("#outputs")
    assert f"float32[{batch},{seq},2304]" in page.text("#tensors")


def test_validity_follows_the_fields(page):
    page.open(LAYER, "--dim", "seq=1..1024")
    assert page.all("[name=seq]")[0].get_attribute("value") == "1024"
    assert page.text("#verdict") == "These sizes are valid"
    page.type("[name=seq]", "1025")
    assert page.text("#verdict") == "Not valid: seq <= 1024 does not hold"
    page.type("[name=seq]", "-x")
    assert page.text("#verdict") == "Give each size a whole number"
    assert "float32[1,seq,2304]" in page.text("#tensors")


def test_the_first_sizes_are_valid_ones(page):
    page.open(MODELS / "encoder.onnx")
    assert page.text("#verdict") == "These sizes are valid"


def test_the_plot_marks_the_peak_and_leads_to_its_tensors(page):
    page.open(LAYER)
    assert page.text("#plot-note") == "Peak: 12.5 MiB at node 10 of 10, logits (onnx.MatMul)"
    # A little right of the middle lies the sixth of the ten nodes.
    pointer = webdriver.ActionChains(page.driver)
    pointer.move_to_element_with_offset(page.all("#plot")[0], 30, 0).click().perform()
    assert page.text(".explanation").startswith("q: ")


@pytest.mark.parametrize(("model", "name"), [("encoder", "merged"), ("custom", "repeated")])
def test_a_row_opens_what_explain_says(page, model, name):
    page.open(MODELS / f"{model}.onnx")
    page.type("#search", name)
    page.all(".row.tensor")[0].click()
    shown = page.text(".explanation").splitlines()
    told = dimly(MODELS / f"{model}.onnx", "--explain", name).splitlines()
    assert len(shown) > 3
    assert [line for line in shown if line not in told] == []


@pytest.mark.parametrize("model", sorted(MODELS.glob("*.onnx")) + sorted(MODELS.glob("*.pt2")))
def test_every_model_shows_its_problems(page, model):
    page.open(model)
    problems = json.loads(dimly(model, "--json"))["problems"]
    assert len(page.all("#problems li")) == len(problems)
    assert page.all(".row.tensor")


def test_names_stay_text(page):
    names = [
        "</script><script>document.title='x'</script>",
        "<!--<script>",
        '<img src=x onerror="alert(1)">',
        '"the data"',
        "__proto__",
        "&amp;\\`${1}`",
    ]
    model = chain(names)
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "<b>n"
    model.graph.node[0].name = "\u2028\x1b<i>"
    page.open(model)
    for name in names:
        page.type("#search", name)
        assert page.all(".row.tensor > :first-child")[0].text == name
        page.all(".row.tensor")[0].click()
    assert page.text("#fields label") == "<b>n"
    assert (page.driver.title, len(page.all("script")), page.all("img, b, i")) == ("m.onnx", 2, [])


def test_ten_thousand_nodes(page):
    page.open(chain([f"/net/block{at // 100}/step{at % 100}" for at in range(10_001)]))
    assert len(page.all(".row.scope")) == 101
    page.type("#search", "step7 relu")
    assert len(page.all(".row.tensor")) == 250
    page.all(".more")[0].click()
    assert len(page.all(".row.tensor")) == 500
    milliseconds = page.driver.execute_script("""
        const field = document.querySelector("[name=n]");
        return [2, 3, 4, 5, 6].map((size) => {
          const start = performance.now();
          field.value = size;
          field.dispatchEvent(new Event("input"));
          document.body.getBoundingClientRect();
          return performance.now() - start;
        });""")
    assert page.totals()[3] == 2 * 6 * 16
    assert min(milliseconds) < 500


@pytest.mark.parametrize(("scheme", "is_bright"), [("light", True), ("dark", False)])
def test_a_phone_needs_no_scrolling_sideways(page, scheme, is_bright):
    page.open(chain(["x" * 300, "y" * 300]), width=360, scheme=scheme)
    page.all(".row.tensor")[1].click()
    assert page.driver.execute_script("return document.documentElement.scrollWidth") <= 360
    colour = page.all("body")[0].value_of_css_property("background-color")
    assert (int(colour.split(",")[1]) > 128) == is_bright
