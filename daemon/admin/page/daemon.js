// Calls to the daemon. The URLs are relative, so that the page works behind a proxy's prefix.

const patienceMs = 5000;
const tokenKey = `spillway token ${location.pathname}`;

// A browser that blocks storage throws at the mere mention of it. The token then lasts until a reload.
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

let token = withStorage((storage) => storage.getItem(tokenKey));

export function useToken(text) {
  token = text;
  withStorage((storage) => storage.setItem(tokenKey, text));
}

// A header holds bytes, one in each character.
const asBytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));

// Throws an error whose message completes "The last call …".
async function call(path, read, extraMs = 0) {
  const headers = token ? { Authorization: `Bearer ${asBytes(token)}` } : {};
  const signal = AbortSignal.timeout(patienceMs + extraMs);
  let response;
  try {
    response = await fetch(path, { headers, signal, cache: "no-store" });
    return await read(response);
  } catch (cause) {
    let message = response ? `got an unexpected answer (HTTP ${response.status})` : "could not connect";
    if (signal.aborted) message = "got no answer in time";
    throw Object.assign(new Error(message, { cause }), { status: response?.status });
  }
}

const jsonWith = (member) => async (response) => {
  const body = await response.json();
  if (!(member in body)) throw new Error(`the answer lacks ${member}`);
  return body;
};

export const getStats = () => call("stats", jsonWith("problems"));

export const getTop = (seconds) => call(`top?seconds=${seconds}`, jsonWith("measurements"), seconds * 1000);

// Says which of the daemon's loops has stopped, if one has. It still answers /stats then.
export const getStall = () => call("healthz", (response) => (response.status === 503 ? response.text() : ""));
