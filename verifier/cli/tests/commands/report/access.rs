//! The page with a keyboard, and on a phone.

use super::page::checked;

#[test]
#[ignore = "needs Chromium"]
fn the_command_is_reached_and_copied_with_the_keyboard() {
    let folder = checked();
    let mut page = folder.report(1);
    page.run("target.focus()");
    page.press("Tab");
    page.press("Enter");
    page.wait_for("!!document.querySelector('#findings .command')");
    for reached in ["", "command", "copy"] {
        page.press("Tab");
        assert_eq!(page.run("document.activeElement.className"), reached);
    }
    page.press("Enter");
    let command = page.texts("#findings .command").remove(0);
    page.run("search.focus()");
    page.press("Paste");
    assert_eq!(page.run("search.value"), command);
    std::fs::remove_file(folder.path("a.ll")).unwrap();
    folder.enter_in_report(&command, 1);
    page.assert_quiet();
}

#[test]
#[ignore = "needs Chromium"]
fn the_focus_is_never_under_the_filter_bar() {
    let folder = checked();
    let mut page = folder.report(1);
    page.resize(1000, 300);
    page.unfold("findings");
    page.run("[...document.querySelectorAll('summary')].at(-1).focus()");
    for _ in 0..40 {
        page.press("Shift+Tab");
        if page.run("!!document.activeElement.closest('nav')") == true {
            return;
        }
        let is_clear = "document.activeElement.getBoundingClientRect().top >= document.querySelector('nav').getBoundingClientRect().bottom";
        assert_eq!(
            page.run(is_clear),
            true,
            "{}",
            page.run("document.activeElement.outerHTML")
        );
    }
    panic!("the keyboard does not come back to the filters");
}

#[test]
#[ignore = "needs Chromium"]
fn expected_and_actual_fit_on_a_phone() {
    let folder = checked();
    let mut page = folder.report(1);
    page.resize(375, 700);
    page.unfold("findings");
    assert_eq!(page.texts(".bits .value").len(), 2);
    let outside = "[...document.querySelectorAll('header *, nav *, #findings *, #checks *')]
        .filter(it => it.getBoundingClientRect().right > 375).map(it => it.outerHTML).join()";
    assert_eq!(page.run(outside), "");
    assert_eq!(
        page.run("document.documentElement.scrollWidth <= 375"),
        true
    );
}
