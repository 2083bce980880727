"""A browser hides why a download failed, so the page says it."""

import shutil

from phantoms import folders


def test_an_export_that_fails_says_why_and_the_next_one_works(tmp_path, open_files):
    truth, a, b = folders(tmp_path, 2)
    tab = open_files(truth, a)
    shutil.copy(b / "case001.nii.gz", a)
    tab.click("Export")
    tab.click("Every lesion or object, CSV")
    notice = tab.page.locator(".ss-failed")
    assert "was not exported. The files of case001 have changed or moved" in notice.inner_text()
    with tab.page.expect_download() as download:
        tab.click("Every case, CSV")
    assert (download.value.suggested_filename, notice.count()) == ("truth scores.csv", 0)
    assert download.value.path().read_text("utf-8").startswith("case,method")
