// A file is made when its link is clicked. A browser would hide why that failed, so the page fetches it and says so.

import { element } from "./dom.js";

const KEPT_FOR = 60_000; // Milliseconds, in which the browser has long saved the file.

function tell(words) {
  const notice = element("div", { className: "ss-failed", role: "alert", title: "Click to close" }, words);
  notice.addEventListener("click", () => notice.remove());
  document.body.append(notice);
}

async function save(link) {
  const response = await fetch(link.href);
  if (!response.ok) throw new Error(await response.text());
  const name = decodeURIComponent(response.headers.get("Content-Disposition").split("utf-8''")[1]);
  const href = URL.createObjectURL(await response.blob());
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_FOR);
}

async function clicked(event) {
  const link = event.target.closest?.("a.ss-download");
  if (!link) return;
  event.preventDefault();
  if (link.ariaBusy) return;
  document.querySelector(".ss-failed")?.remove();
  link.ariaBusy = "true";
  try {
    await save(link);
  } catch (error) {
    const cause = error instanceof TypeError ? "The dashboard does not answer." : error.message;
    tell(`“${link.textContent}” was not exported. ${cause}`);
  } finally {
    link.ariaBusy = null;
  }
}

export function mount() {
  document.addEventListener("click", clicked);
}
