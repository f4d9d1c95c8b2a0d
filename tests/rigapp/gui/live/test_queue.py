import pytest

import rigapp
from rigapp import Plan
from rigapp.gui.settings import Settings
from rigapp.model.campaign import Campaign, RewireAction, RunAction, WaitAction
from rigapp.storage.campaign_file import save_campaign
from rigapp.storage.folders import user_folder
from rigapp.storage.rig_file import load_rig

SHORT = Plan(taps=[0, 15], samples=8000)


def test_the_queue_is_a_campaign_that_outlives_the_window_before_and_after_its_start(served_rig, lab_with):
    lab = lab_with(served_rig[0])
    page = lab.sweep
    lab.window.show_page("Sweep")
    for name, plan in (("second", SHORT), ("first", Plan(couplings=[0.01], seconds=0.4))):
        page.name.setText(name)
        page.editor.set_plan(plan)
        lab.click(page.add_button)
    lab.click(page.queue.up)
    page.queue.add(WaitAction(wait_s=3600))
    lab.click(page.queue.up)
    lab.window.close()

    lab = lab_with()
    page, listed = lab.sweep, lab.sweep.queue.list
    assert [listed.item(k).text()[:10] for k in range(3)] == ["Run first:", "Wait 3600 ", "Run second"]
    listed.setCurrentRow(1)
    lab.click(page.queue.remove)
    lab.click(page.start_button)
    lab.qtbot.keyClicks(page.run.note, "<b>warm</b>\r")
    lab.until(lambda: "second" in page.run.state.text())
    lab.window.close_without_asking()

    lab = lab_with()
    lab.until(lambda: "is unfinished" in lab.banner.text)
    folder = lab.sweep.queue.begun
    lab.click(lab.banner.offer_button)
    lab.until(lambda: "is finished" in lab.sweep.run.state.text() and len(lab.sweep.curves.points) == 2)
    first, second = (rigapp.load(folder / name) for name in ("first.h5", "second.h5"))
    assert [[step.tap for step in run.steps] for run in (first, second)] == [[20], [0, 15]]
    assert [event.text for event in first.log.of_kind("note")] == ["<b>warm</b>"]
    assert [point.found for point in lab.sweep.curves.points.values()] == [0, 18]
    assert lab.sweep.queue.list.count() == 0
    lab.until((folder / "report.html").exists)


def test_a_rewiring_waits_for_the_person_at_the_bench_who_can_stop_and_go_on(
    served_rig, lab_with, monkeypatch
):
    monkeypatch.setattr("rigapp.bench.connecting.simulator_at", lambda address: None)
    lab = lab_with(served_rig[0])
    page, prompt = lab.sweep, lab.sweep.runner.prompt
    page.queue.add(RewireAction(rewire={"links": [[1, 2]]}, prompt="Mind <b>the probe</b>.", verify=False))
    lab.click(page.start_button)
    lab.until(prompt.isVisible)
    assert "Mind <b>the probe</b>." in prompt.request.text()
    lab.click(prompt.stop)
    lab.until(lambda: "waits for the bench to be rewired" in lab.banner.text and not lab.connection.busy)
    assert not prompt.isVisible()
    lab.click(lab.banner.offer_button)
    lab.until(prompt.isVisible)
    lab.click(prompt.go_on)
    lab.until(lambda: "is finished" in page.run.state.text())
    assert lab.connection.feed.wiring == [(0, 1)]


@pytest.mark.parametrize("queued", [False, True])
def test_a_refused_plan_waits_in_the_queue_only_if_it_came_from_there(lab, queued):
    page = lab.sweep
    lab.window.show_page("Sweep")
    page.editor.set_plan(Plan(taps=[5], repeats=1000, seconds=1e8))
    if queued:
        lab.click(page.add_button)
    lab.click(page.start_button)
    lab.until(lambda: lab.banner.kind == "error")
    assert page.queue.list.count() == queued


def test_a_note_in_the_last_wait_of_a_campaign_outlives_the_window(lab):
    page = lab.sweep
    page.queue.add_run("first", Plan(taps=[5], samples=2000))
    page.queue.add(WaitAction(wait_s=3600))
    lab.click(page.start_button)
    lab.until(lambda: "Wait" in page.run.state.text())
    lab.qtbot.keyClicks(page.run.note, "x3 was warm\r")
    lab.window.close_without_asking()
    notes = rigapp.load(page.queue.begun / "first.h5").log.of_kind("note")
    assert [event.text for event in notes] == ["x3 was warm"]


def test_the_queue_is_costed_for_the_connected_rig_and_is_not_hidden_by_a_damaged_campaign(
    served_rig, lab_with, tmp_path
):
    save_campaign(Campaign(action=[RunAction(run="a")]), user_folder("config") / "queue.toml")
    (tmp_path / "campaign.json").write_text("{")
    Settings().set("campaign in hand", str(tmp_path))
    lab = lab_with(served_rig[0])
    assert "damaged" in lab.banner.text
    lab.until(lambda: lab.connection.feed)
    assert lab.sweep.queue.list.item(0).text().endswith(str(Plan().cost(load_rig(served_rig[0]))))
