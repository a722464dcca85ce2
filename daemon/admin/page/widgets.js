// The small parts that several sections share.

import { html, svg } from "./dom.js";

const glyphs = {
  well: "M7 12.5l3.4 3.4L17 9",
  notice: "M12 11.5v5.5M12 7.3v.2",
  warning: "M12 7v6M12 16.8v.2",
  critical: "M8.3 8.3l7.4 7.4M15.7 8.3l-7.4 7.4",
};

// Each tone has its own shape, for those who cannot tell the colours apart.
export const icon = (tone) =>
  svg(
    "svg",
    { class: `icon ${tone}`, viewBox: "0 0 24 24", role: "img", "aria-label": tone },
    svg("circle", { cx: 12, cy: 12, r: 12 }),
    svg("path", { d: glyphs[tone] }),
  );

// Its width is an attribute of the drawing, because the page's policy allows no inline style.
export const bar = (share, tone = "") =>
  svg(
    "svg",
    { class: `bar ${tone}`, "aria-hidden": true },
    svg("rect", { width: `${(100 * Math.min(share, 1)).toFixed(1)}%`, height: "100%" }),
  );

export const small = (...content) => html("small", {}, content);
export const empty = (text) => html("p", { class: "empty" }, text);

// Each column is {title, cell(row), numeric}. On a narrow screen each cell shows its title, from `data-title`.
export function table(columns, rows) {
  const style = (column) => ({ class: column.numeric ? "numeric" : "text" });
  const head = (column) => html("th", { scope: "col", ...style(column) }, column.title);
  const cell = (row) => (column, index) =>
    index === 0
      ? html("th", { scope: "row" }, column.cell(row))
      : html("td", { "data-title": column.title, ...style(column) }, column.cell(row));
  return html(
    "table",
    {},
    html("thead", {}, html("tr", {}, columns.map(head))),
    html(
      "tbody",
      {},
      rows.map((row) => html("tr", {}, columns.map(cell(row)))),
    ),
  );
}
