// Keeps a view of the present current. Unlike a reload, it leaves alone what the reader has opened, typed or selected.

const INTERVAL_MS = 10_000;
const notice = document.querySelector("#stale");
let freshAt = Date.now();

const keyOf = (element) => element.dataset.key ?? element.getAttribute("href");

function isReaderBusy() {
  return document.activeElement.matches("main input") || !getSelection().isCollapsed;
}

function replaceMain(fresh) {
  const old = document.querySelector("main");
  const open = new Map([...old.querySelectorAll("details")].map((details) => [keyOf(details), details.open]));
  for (const details of fresh.querySelectorAll("details")) {
    details.open = open.get(keyOf(details)) ?? details.open;
  }
  const focused = old.contains(document.activeElement) && document.activeElement.closest("a, details");
  old.replaceWith(fresh);
  if (focused) {
    const same = [...fresh.querySelectorAll(focused.tagName)].find((element) => keyOf(element) === keyOf(focused));
    (same?.querySelector("summary") ?? same)?.focus({ preventScroll: true });
  }
}

async function fetchMain() {
  // A URL with a password in it cannot be fetched.
  const url = location.origin + location.pathname + location.search;
  const answer = await fetch(url, { signal: AbortSignal.timeout(INTERVAL_MS) });
  if (!answer.ok) throw new Error(`status ${answer.status}`);
  return new DOMParser().parseFromString(await answer.text(), "text/html").querySelector("main");
}

async function refresh() {
  if (document.hidden) return;
  let trouble = "it waits while you type or select";
  try {
    const fresh = await fetchMain();
    if (!isReaderBusy()) {
      replaceMain(fresh);
      freshAt = Date.now();
      trouble = "";
    }
  } catch (error) {
    trouble = `the broker did not answer (${error.message})`;
  }
  const time = new Date(freshAt).toISOString().slice(11, 19);
  notice.textContent = trouble && `This view is from ${time} UTC: ${trouble}.`;
}

setInterval(refresh, INTERVAL_MS);
document.addEventListener("visibilitychange", refresh);
