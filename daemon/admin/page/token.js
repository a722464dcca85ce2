// The form in which a remote caller enters the admin token.

import { getStats, useToken } from "./daemon.js";

const form = document.querySelector("#token");
const input = form.querySelector("input");

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  useToken(input.value.trim());
  form.reset();
  // If the daemon is silent, the first line says so.
  const stats = await getStats().catch(() => null);
  form.querySelector(".refusal").hidden = !stats || stats.trusted;
  if (stats) offerToken(stats.trusted);
});

export function offerToken(isTrusted) {
  form.hidden = isTrusted;
}
