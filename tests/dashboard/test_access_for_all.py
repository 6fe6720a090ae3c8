"""Every page by keyboard, on a phone, and under an automated check of accessibility."""

import pytest
from playwright.sync_api import expect

from tests.conftest import needing_programs, on_team_cluster
from tests.support.batches import QUICK, call, finished
from tests.support.browser import button, choose, confirm, expect_state, labelled, opened, page_at, press, sign_in
from tests.support.programs import find_axe
from tests.support.team import Member

LONG_WORD = "Llanfairpwllgwyngyllgogerychwyrndrobwllllantysiliogogogoch" * 2
FAULTS = """async () => {
  const { violations } = await axe.run();
  const faults = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 120)}`));
  const isCutOff = (each) => !each.closest(".strip, thead") && each.getBoundingClientRect().right > innerWidth + 1;
  const cutOff = [...document.querySelectorAll("body *")].filter(isCutOff);
  return [...faults, ...cutOff.map((each) => `cut off: ${each.outerHTML.slice(0, 120)}`)];
}"""


@on_team_cluster
@pytest.mark.parametrize(("width", "scheme"), [(390, "light"), pytest.param(1280, "dark", marks=pytest.mark.slow)])
def test_no_page_or_dialog_has_a_fault_of_accessibility_or_is_cut_off(browser, cluster, width, scheme):
    Member(cluster.http)
    batch = finished(cluster, [{"name": LONG_WORD}, {"still_prompt": "a ball"}], takes=2, film={})
    still_id = cluster.get("/v1/videos", kind="still")["first_id"]
    schedule = call(cluster, "POST", "/schedules", name=LONG_WORD, cron="@daily", batch={"jobs": [QUICK]})["id"]
    cluster.batch_ended(call(cluster, "POST", f"/schedules/{schedule}/run")["id"])
    with needing_programs():
        axe = find_axe().read_text()
    # Each address has something that is there once its page is drawn, and the buttons that open its dialogs.
    pages = {
        "jobs": (".card", []),
        f"jobs/{cluster.shots(batch['id'])[0]}": (".events li", ["Extend", "Redo from here", "Change", "Delete"]),
        f"jobs/{still_id}": (".screen img", []),
        "new/still": ("form", []),
        "batches": (".card", []),
        f"batches/{batch['id']}": (".differs li", ["Upload edited sheet", "Redo as finals", "Make film"]),
        "schedules": ("tbody tr", []),
        f"schedules/{schedule}": ("tbody tr", []),
        f"schedules/{schedule}/edit": (".times:not(:empty)", []),
        "workers": ("tbody tr", []),
        "usage": ("tbody tr", []),
        "keys": ("tbody tr", ["New key", "Edit"]),
        "nowhere": ("h1", []),
    }
    with page_at(browser, cluster.url, viewport={"width": width, "height": 800}, color_scheme=scheme) as page:
        expect(labelled(page, "API key")).to_be_visible()
        page.evaluate(axe)
        faults = {"sign in": page.evaluate(FAULTS)}
        sign_in(page, "operator")
        page.evaluate(axe)
        for address, (drawn, openers) in pages.items():
            page.goto(f"/#/{address}")
            expect(page.locator(drawn).first).to_be_visible()
            faults[address] = page.evaluate(FAULTS)
            for name in openers:
                button(page, name).first.click()
                expect(page.get_by_role("dialog")).to_be_visible()
                faults[name] = page.evaluate(FAULTS)
                confirm(page, "Close")
        page.goto("/#/new")
        labelled(page, "Model").select_option("tiny-ltx2")
        page.get_by_text("More", exact=True).click()
        press(page, "Add a change of prompt")
        press(page, "Add a keyframe")
        faults["new"] = page.evaluate(FAULTS)
        for address, sheet in {"new/batch": f"prompt,steps\n{LONG_WORD},x", "new/schedule": LONG_WORD}.items():
            page.goto(f"/#/{address}")
            expect(page.get_by_role("heading", level=1)).to_have_text(f"New {address[4:]}")
            choose(page, "Shot list", {"shots.txt": sheet})
            expect(page.locator(".result table")).to_be_visible()
            faults[address] = page.evaluate(FAULTS)
    assert {place: found for place, found in faults.items() if found} == {}


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(60):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab does not reach {target}.")


def activate(page, target):
    tab_to(page, target)
    page.keyboard.press("Enter")


def test_a_film_is_made_by_keyboard_alone(page, cluster, tmp_path):
    (sheet := tmp_path / "keys.csv").write_text("prompt,seconds,steps\na red ball,1,1\n")
    activate(page, page.get_by_role("link", name="Batches"))
    expect(page.locator("main")).to_be_focused()
    activate(page, page.get_by_role("link", name="New batch"))
    with page.expect_file_chooser() as chooser:
        activate(page, labelled(page, "Shot list"))
    chooser.value.set_files(sheet)
    tab_to(page, labelled(page, "Takes of each shot"))
    page.keyboard.type("2")
    activate(page, button(page, "Submit batch"))
    batch_id = opened(page, "batch")
    expect_state(page, "Completed")
    activate(page, button(page, "Make film"))
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.press("Escape")
    expect(button(page, "Make film")).to_be_focused()
    activate(page, button(page, "Pick"))
    activate(page, button(page, "Play together"))
    expect(button(page, "Stop")).to_be_focused()
    page.keyboard.press("Enter")
    activate(page, button(page, "Make film"))
    activate(page, button(page, "Make the film"))
    expect(button(page, "Download film")).to_be_visible()
    assert cluster.get(f"/v1/batches/{batch_id}")["film_out_of_date"] is False


def test_an_update_changes_values_and_any_handler_and_keeps_the_focus(page):
    seen = page.evaluate(
        """async () => {
          const { h, update } = await import("./static/dom.js");
          const [root, calls] = [document.body.appendChild(h("")), []];
          const draw = (value, checked, first) => update(
            root,
            first,
            h("input", { "data-key": "text", value, onkeyup: () => calls.push(value) }),
            h("input", { type: "checkbox", checked }),
          );
          draw("a", true, [h("p"), h("p", { "data-key": "gone" })]);
          const text = root.querySelector("input");
          text.focus();
          text.value = "typed";
          draw("a", true);
          const whileTyping = [text.value, document.activeElement === text];
          draw("b", false);
          text.dispatchEvent(new Event("keyup"));
          return [...whileTyping, text.value, root.lastChild.checked, calls];
        }"""
    )
    assert seen == ["typed", True, "b", False, ["b"]]
