const byId = (id) => document.getElementById(id);
const descriptions = new Map(Object.entries(JSON.parse(byId("descriptions").textContent)));

// Strings are appended as text nodes, so a document's words never become markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// An explanation's steps and its table of features, the weightiest first. `shared` has their names and values.
function evidence(why, shared) {
  const path = element("ol", "path", ...why.path.map((step) => element("li", "", step)));
  if (!why.values.length) return [path];
  const signed = (share) => (share === null ? "" : `${share < 0 ? "−" : "+"}${Math.abs(share / 100).toFixed(2)}`);
  const row = (tag, ...cells) => element("tr", "", ...cells.map((cell, at) => element(tag, at === 2 ? "number" : "", cell)));
  const named = (name, meaning) => element("div", "", element("code", "", name), element("small", "muted", meaning));
  const rows = shared.features[why.features]
    .map((name, at) => [name, shared.values[why.values[at]], why.shares[at]])
    .sort((one, other) => Math.abs(other[2]) - Math.abs(one[2]))
    .map(([name, value, share]) => row("td", named(name, descriptions.get(name) ?? ""), value, signed(share)));
  if (why.baseline !== null) rows.push(row("td", named("baseline", "The score before any evidence."), "", signed(why.baseline)));
  return [path, element("table", "evidence", row("th", "Feature", "Value", "Adds"), ...rows)];
}
