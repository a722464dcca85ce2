// Drives one tab of Chromium for tab.cpp: node browser.cjs SOCKET SCREENSHOTS
// A call is POST /COMMAND?arg=...&arg=... on that Unix socket. Its answer is text, with 500 if it failed.

const { execFileSync } = require("node:child_process");
const { once } = require("node:events");
const http = require("node:http");
const { chromium } = require("playwright-core");

const [socket, screenshots] = process.argv.slice(2);
const desktop = { width: 1200, height: 800 };
const phone = { width: 360, height: 740 };
const remoteHost = "remote.test";
let browser, page, faults, calls;

// Serves `daemon` below a prefix, under a name that is not loopback's, and returns that address.
async function behindProxy(daemon) {
  const prefix = "/some/prefix";
  const proxy = http.createServer((request, response) => {
    if (!request.url.startsWith(`${prefix}/`)) return response.writeHead(404).end();
    const relay = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    http
      .get(daemon + request.url.slice(prefix.length), { headers: request.headers }, relay)
      .on("error", () => response.destroy());
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return `http://${remoteHost}:${proxy.address().port}${prefix}/`;
}

// A headless tab is always in view.
function pretendHidden(hidden) {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}

async function capture(name, viewport, colorScheme) {
  await page.setViewportSize(viewport);
  await page.emulateMedia({ colorScheme });
  const width = await page.evaluate(() => document.documentElement.scrollWidth);
  if (width > viewport.width) faults.push(`${name} is ${width} pixels wide`);
  // To hide the caret, Playwright would add a style, which the page's policy forbids.
  await page.screenshot({ path: `${screenshots}/${name}.png`, fullPage: true, caret: "initial" });
}

const commands = {
  async open(daemon, manner) {
    const url = manner === "remote" ? await behindProxy(daemon) : `${daemon}/`;
    [faults, calls] = [[], []];
    page = await browser.newPage({ viewport: desktop });
    page.setDefaultTimeout(30_000);
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("console", (message) => {
      if (message.location().url === `${url}healthz` && message.text().includes("503")) return; // It is stuck.
      // Chromium logs every call to a daemon that has stopped, or is killed while it answers.
      if (!/net::ERR_(CONNECTION|EMPTY|INCOMPLETE_CHUNKED)/.test(message.text())) faults.push(message.text());
    });
    page.on("request", (request) => {
      if (request.url().startsWith(url)) calls.push(request.url().slice(url.length));
      else faults.push(`a request went to ${request.url()}`);
    });
    if (manner === "hidden") await page.addInitScript(pretendHidden, true);
    await page.goto(url);
  },

  async wait(selector, text) {
    try {
      await page.locator(selector, { hasText: text }).first().waitFor();
    } catch {
      throw new Error(
        `no ${selector} says "${text}". The page says:\n${await page.innerText("body")}\n${faults.join("\n")}`,
      );
    }
  },

  async screenshot(name) {
    await capture(`${name}-phone`, phone, "light");
    await capture(`${name}-dark`, desktop, "dark");
    await capture(`${name}-light`, desktop, "light");
  },

  async close() {
    await page.close();
    return faults.join("\n");
  },

  reveal: () => page.evaluate(pretendHidden, false),
  click: (selector) => page.click(selector),
  fill: (selector, text) => page.fill(selector, text),
  count: (selector) => page.locator(selector).count(),
  text: () => page.innerText("body"),
  calls: (path) => calls.filter((call) => call.startsWith(path)).length,
};

async function serve(request, response) {
  const { pathname, searchParams } = new URL(request.url, "http://localhost");
  try {
    response.end(String((await commands[pathname.slice(1)](...searchParams.getAll("arg"))) ?? ""));
  } catch (error) {
    response.writeHead(500).end(error.message);
  }
}

async function main() {
  browser = await chromium.launch({
    executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
    args: [
      "--disable-gpu",
      "--no-proxy-server",
      `--host-resolver-rules=MAP ${remoteHost} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
    ],
  });
  browser.on("disconnected", () => process.exit()); // Playwright closes it on SIGTERM.
  http.createServer(serve).listen(socket, () => console.log("ready"));
}

main();
