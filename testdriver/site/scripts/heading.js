// What stands above the site's list: how each executor does on the chosen tests, or what changed between two.
import { linkTo } from "../../reports/html/viewer/address.js";
import { folded, make, numberText, pluralText } from "../../reports/html/viewer/dom.js";
import { isolated } from "../../reports/html/viewer/text.js";
import { catalog } from "./packs.js";
import { dayText, executorLink } from "./rows.js";

const MOST_STANDINGS_OPEN = 12;

// As `percent` in core/text.py, which rounds a tie to the even digit.
function shareText(share) {
  const percent = 100 * (share > 0 && share < 1 ? Math.min(Math.max(share, 0.001), 0.999) : share);
  return `${Number((percent % 1 === 0.25 ? percent - 0.05 : percent).toFixed(1))}%`;
}

function standingRow({ column, counts, total }, { suite, tag, q, at }) {
  const kinds = [...new Set(Object.values(catalog.kinds))].filter((kind) => counts[kind]);
  const meter = kinds.map((kind) => make("i", { "data-kind": kind, style: `flex-grow:${counts[kind]}` }));
  const tally = (kind) => linkTo({ suite, tag, q, of: column.name, at, kind }, `${numberText(counts[kind])} ${kind.replace("_", " ")}`, { "data-kind": kind });
  const share = make("div", {}, make("b", {}, shareText((counts.pass ?? 0) / total)), make("span", { class: "meter" }, meter));
  const tellsMore = column.told !== `${column.implementation} ${column.version}`;
  const name = make("th", { scope: "row" }, executorLink(column), tellsMore && make("small", {}, isolated(column.told)));
  return make("tr", {}, name, make("td", { class: "overall" }, share, make("small", {}, kinds.map((kind) => [tally(kind), " "]))));
}

function standingsTable(standings, filters) {
  const head = make("tr", {}, make("th", { scope: "col" }, "Implementation"), make("th", { scope: "col" }, "Tests passed"));
  const body = standings.map((standing) => standingRow(standing, filters));
  return make("div", { class: "card scroll" }, make("table", { class: "ranking" }, make("thead", {}, head), make("tbody", {}, body)));
}

// The newest version of each implementation stands first, and many rows are folded away.
export function standingsHeading(standings, filters) {
  const share = ({ counts, total }) => (counts.pass ?? 0) / total;
  const ranked = standings.filter(({ total }) => total).sort((a, b) => a.column.partial - b.column.partial || share(b) - share(a));
  const newest = ranked.filter(({ column }) => column.isNewest || standings.length === 1);
  const older = standings.filter((standing) => standing.total && !newest.includes(standing));
  const [first, rest] = [newest.slice(0, MOST_STANDINGS_OPEN), newest.slice(MOST_STANDINGS_OPEN)];
  return [
    first.length > 0 && standingsTable(first, filters),
    rest.length > 0 && folded(pluralText(rest.length, "more implementation"), () => standingsTable(rest, filters)),
    older.length > 0 && folded(pluralText(older.length, "older version"), () => standingsTable(older, filters)),
  ];
}

export function changesHeading(old, column, changes, filters) {
  const narrowed = (more) => ({ ...filters, change: undefined, was: undefined, now: undefined, group: undefined, page: undefined, ...more });
  const groupItem = (change) => ([group, own]) => make("small", {}, linkTo(narrowed({ change, group }), numberText(own.length)), " ", isolated(group));
  const item = ([change, own]) => {
    const groups = [...Map.groupBy(own, ({ group }) => group)].filter(([group]) => group !== undefined);
    const count = linkTo(narrowed({ change }), numberText(own.length), { class: "count" });
    return make("li", {}, count, make("div", {}, make("b", {}, catalog.changeWords[change]), groups.map(groupItem(change))));
  };
  const name = (own) => [executorLink(own), old.name === column.name && ` on ${dayText(own.time)}`];
  return [
    make("h2", {}, "From ", name(old), " to ", name(column)),
    changes.length ? make("ul", { class: "card rows causes" }, Array.from(Map.groupBy(changes, ({ change }) => change), item)) : make("p", {}, "No test that both ran differs."),
  ];
}
