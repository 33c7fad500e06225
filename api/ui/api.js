// Requests to the API, as whoever signed in. The token lasts as long as the browser's tab.

export const session = {
  get: () => JSON.parse(sessionStorage.getItem("stoker")),
  set: (account) => sessionStorage.setItem("stoker", JSON.stringify(account)),
  end() {
    sessionStorage.removeItem("stoker");
    location.reload();
  },
};

export const segment = encodeURIComponent;
export const stackPath = (name, id) => `/stacks/${segment(name)}/${segment(id)}`;

export async function ask(method, path, body, account) {
  const { project, token } = account ?? session.get();
  const response = await fetch(`../v1/${segment(project)}${path}`, {
    method,
    headers: { "X-Auth-Token": token, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  });
  const answer = await response.json().catch(() => null);
  if (response.status === 401 && !account) session.end();
  if (response.ok) return answer;
  const message = answer?.error?.message ?? `The server answered ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status });
}

export const get = (path) => ask("GET", path);

export function report(error) {
  document.getElementById("trouble").textContent = error?.message ?? "";
}

/** Repeats `work` while the page is open and seen. It rests for longer when that is slow, and ends at a refusal. */
export async function poll(signal, work, pause = 1000) {
  let failed = false;
  do {
    const began = performance.now();
    try {
      await work();
      if (failed) report(null);
      failed = false;
    } catch (error) {
      if (!signal.aborted) report(error);
      if (error.status < 500) return;
      failed = true;
    }
    const rest = Math.min(Math.max(pause, 2 * (performance.now() - began)), 5000);
    do await new Promise((resolve) => setTimeout(resolve, rest));
    while (document.hidden && !signal.aborted);
  } while (!signal.aborted);
}
