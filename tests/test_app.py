import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest
import requests
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from samples import house_picture
from sketchflow import Sketch
from sketchflow.ui import serve

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def url(pipe):
    app = serve(pipe, prevent_thread_lock=True, quiet=True)
    yield app.local_url
    app.close()


@pytest.fixture(scope="module")
def client(url):
    return Client(url, verbose=False, analytics_enabled=False)


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser, url):
    page, elsewhere = browser.new_page(has_touch=True), []
    page.on(
        "request", lambda r: r.url.startswith((url, "data:", "blob:")) or elsewhere.append(r.url)
    )
    page.goto(url)
    yield page
    page.close()
    assert not elsewhere


@pytest.fixture
def picture(tmp_path):
    house_picture((0, 0, 0, 0)).save(tmp_path / "house.png")
    return tmp_path / "house.png"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def cells(page):
    return page.locator("[data-index]:visible")


def download(page, folder, format):
    page.get_by_label("Format").filter(visible=True).click()
    page.get_by_role("option", name=format, exact=True).click()
    with page.expect_download() as started:
        press(page, "Download")
    started.value.save_as(folder / started.value.suggested_filename)
    return folder / started.value.suggested_filename


def test_text_tab(page, pipe, seed, tmp_path):
    press(page, "sailboat")
    expect(cells(page)).to_have_count(4)
    shown = int(re.search(r"\d+", page.locator(".seed").inner_text())[0])
    cells(page).nth(2).click()
    expected = pipe("sailboat", num_sketches_per_prompt=4, generator=seed(shown)).sketches[2]
    assert download(page, tmp_path, "JSON").read_bytes() == expected.to_bytes(".json")
    assert "<animate" in download(page, tmp_path, "Animated SVG").read_text()
    assert (
        ElementTree.parse(download(page, tmp_path, "Plotter SVG")).getroot().get("width") == "512mm"
    )
    assert Image.open(download(page, tmp_path, "GIF")).n_frames > 1

    press(page, "Reuse")
    page.get_by_text("Ink, size and seed", exact=True).first.click()
    expect(page.get_by_role("textbox", name="Seed")).to_have_value(str(shown))
    chosen = cells(page).nth(2).locator("img").get_attribute("src")
    press(page, "More like this")
    expect(cells(page).first.locator("img")).to_have_attribute("src", chosen)


def test_a_strange_prompt_stays_text_and_gets_suggestions(page, tmp_path):
    prompt = "../<img src=x onerror=window.ran=1> ${window.ran=1} {{7*7}} 😀"
    page.get_by_label("Prompt", exact=True).fill(prompt)
    press(page, "Draw")
    expect(page.locator(".notice .chip")).to_have_count(3)
    assert ElementTree.parse(download(page, tmp_path, "SVG")).find("{*}title").text == prompt
    assert page.evaluate("window.ran") is None
    offered = page.locator(".notice .chip").first.inner_text()
    page.locator(".notice .chip").first.click()
    expect(page.get_by_label("Prompt", exact=True)).to_have_value(offered)
    expect(page.locator(".notice")).to_have_count(0)
    page.get_by_label("Prompt", exact=True).fill(" ")
    press(page, "Draw")
    expect(page.get_by_text("The prompt is empty")).to_be_visible()


def test_image_tab(page, picture, tmp_path):
    page.get_by_role("tab", name="Image").click()
    page.locator("input[type=file]").first.set_input_files(picture)
    expect(page.locator("img[src*='house.png']")).to_be_visible()
    press(page, "Sketch it")
    expect(page.get_by_alt_text("Your picture")).to_be_visible()
    assert len(Sketch.load(download(page, tmp_path, "SVG")).strokes) == 32
    page.get_by_label("Draw its idea").check()
    press(page, "Sketch it")
    expect(cells(page)).to_have_count(3)
    assert Image.open(download(page, tmp_path, "PNG")).size == (512, 512)


def test_interpolation_tab(page, tmp_path):
    page.get_by_role("tab", name="Interpolation").click()
    press(page, "Morph")
    expect(cells(page)).to_have_count(9)
    assert Image.open(download(page, tmp_path, "Morph GIF")).n_frames >= 16


def test_complete_tab(page, tmp_path):
    page.get_by_role("tab", name="Complete").click()
    canvas, lines = page.locator(".canvas"), page.locator(".canvas polyline")
    canvas.tap()
    expect(lines).to_have_count(1)
    press(page, "Clear")
    expect(lines).to_have_count(0)
    box = canvas.bounding_box()
    for height in (0.3, 0.7):
        page.mouse.move(box["x"] + 60, box["y"] + height * box["height"])
        page.mouse.down()
        page.mouse.move(box["x"] + 200, box["y"] + height * box["height"], steps=4)
        page.mouse.up()
    press(page, "Undo")
    expect(lines).to_have_count(1)
    press(page, "Finish my drawing")
    expect(cells(page)).to_have_count(4)
    mine, *added = json.loads(download(page, tmp_path, "Excalidraw").read_text())["elements"]
    assert (mine["height"], mine["y"]) == (0, pytest.approx(0.3 * 512, abs=3))
    assert added and mine["strokeColor"] != added[0]["strokeColor"]


def test_named_endpoints(client, picture):
    def strokes(name, *arguments, **options):
        return [
            s["strokes"] for s in client.predict(*arguments, api_name=name, **options)["sketches"]
        ]

    assert len(strokes("/draw_image", handle_file(picture), count=2)) == 2
    assert len(strokes("/interpolate", "moon", handle_file(picture), frames=3)) == 3
    assert len(strokes("/trace", handle_file(picture), num_strokes=8)[0]) == 8
    assert strokes("/complete", [[[0.1, 0.2], [0.3, 0.4]]], "cat")[0][0] == [[0.1, 0.2], [0.3, 0.4]]


def test_eight_clients_each_get_their_own_seed(url, pipe, seed):
    def visit(first):
        client = Client(url, verbose=False, analytics_enabled=False)
        return [client.predict("cat", seed=first + n, steps=4, api_name="/draw") for n in range(3)]

    with ThreadPoolExecutor(8) as pool:
        replies = [reply for visit in pool.map(visit, range(0, 24, 3)) for reply in visit]
    for value, reply in enumerate(replies):
        expected = pipe("cat", generator=seed(value), num_inference_steps=4).sketches[0]
        assert reply["sketches"][0]["svg"] == expected.to_svg()


@pytest.mark.parametrize(
    ("endpoint", "arguments", "cause"),
    [
        ("/draw", {"prompt": "cat", "count": 17}, "from 1 to 16"),
        ("/draw", {"prompt": "cat", "steps": 61}, "from 1 to 60"),
        ("/draw", {"prompt": "cat " * 100}, "at most 75"),
        ("/interpolate", {"start": "a", "end": "b", "frames": 25}, "from 2 to 24"),
        ("/complete", {"strokes": [[[0, 0]] * 10_001], "prompt": "cat"}, "10,000 points"),
        ("/draw_image", {"image": handle_file(__file__)}, "not a picture"),
    ],
)
def test_limits_are_enforced_in_plain_words(client, endpoint, arguments, cause):
    with pytest.raises(AppError, match=cause):
        client.predict(api_name=endpoint, **arguments)


def test_the_server_keeps_to_itself(url, picture):
    assert url.startswith("http://127.0.0.1:")
    assert requests.get(f"{url}gradio_api/file={picture}").status_code == 403
    assert requests.post(f"{url}gradio_api/queue/join", data=b" " * 2_200_000).status_code == 413
    call = f"{url}gradio_api/call/trace"
    event = requests.post(call, json={"data": [{"path": str(picture)}, 8, 0]}).json()["event_id"]
    assert "event: error" in requests.get(f"{call}/{event}").text
