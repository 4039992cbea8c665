// The page is complete without this: it only adds filtering, sorting and copying.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const search = document.getElementById("search");
const verdict = document.getElementById("verdict");
const results = document.getElementById("results");

// A rule is a line of the table and, unless the policy is very long, a card.
const rules = all("#rule-table tbody tr").map((line) => {
  const parts = [line, ...all("a", line).map((link) => document.getElementById(link.hash.slice(1)))];
  const text = parts.flatMap((part) => all(".searched", part)).map((part) => part.textContent);
  return { parts, verdict: line.dataset.verdict, text: text.join(" ").toLowerCase() };
});

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  let shown = 0;
  for (const rule of rules) {
    const wanted = ["", rule.verdict].includes(verdict.value) && words.every((word) => rule.text.includes(word));
    for (const part of rule.parts) part.classList.toggle("filtered", !wanted);
    shown += wanted;
  }
  document.getElementById("shown").value = `${shown} of ${rules.length} shown`;
}

search.oninput = verdict.onchange = () => {
  const scrolledPast = results.getBoundingClientRect().top < 0;
  filter();
  if (scrolledPast) results.scrollIntoView();
};

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target?.matches(".filtered")) return;
  search.value = verdict.value = "";
  filter();
  target.scrollIntoView();
}

document.querySelector(".controls").hidden = rules.length < 2;
addEventListener("click", (event) => reveal(event.target.closest("a")?.hash ?? ""));
addEventListener("hashchange", () => reveal(location.hash));
// After Back, a browser refills the controls only once the page has loaded, and fires no event.
addEventListener("pageshow", () => setTimeout(() => (filter(), showDialect())));
filter();

for (const heading of all("[data-worst]")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  heading.append(button);
  button.onclick = () => {
    const order = { ascending: "descending", descending: "ascending" }[heading.ariaSort] ?? heading.dataset.worst;
    for (const other of all("[aria-sort]")) other.ariaSort = null;
    heading.ariaSort = order;
    // A figure that could not be measured goes last.
    const key = (line) => (order === "ascending" ? 1 : -1) * line.cells[heading.cellIndex].dataset.value;
    const lines = rules.map(({ parts }) => parts[0]);
    lines.sort((a, b) => isNaN(key(a)) - isNaN(key(b)) || key(a) - key(b));
    heading.closest("table").tBodies[0].append(...lines);
  };
}

const pickers = all(".sql h4").map((heading) => {
  const picker = document.getElementById("dialects").content.firstChild.cloneNode(true);
  picker.onchange = () => showDialect(picker.value);
  heading.after(picker);
  return picker;
});

function showDialect(dialect = pickers[0]?.value) {
  for (const picker of pickers) picker.value = dialect;
  for (const code of all("[data-dialects]")) code.hidden = !code.dataset.dialects.split(" ").includes(dialect);
}
showDialect();

const reader = document.querySelector("#reader pre").textContent;
for (const snippet of all(".snippet")) {
  const button = snippet.appendChild(document.createElement("button"));
  button.textContent = "Copy";
  button.onclick = async () => {
    const code = snippet.querySelector(":not([hidden]) > pre");
    getSelection().selectAllChildren(code);
    const preamble = snippet.matches(".python") ? `${reader}\n\n` : "";
    await navigator.clipboard.writeText(preamble + code.textContent);
    button.textContent = "Copied";
  };
  button.onblur = () => (button.textContent = "Copy");
}

const resized = new ResizeObserver((entries) => {
  for (const { target } of entries) target.classList.toggle("cut-off", target.scrollWidth > target.clientWidth + 1);
});
for (const box of all(".scrolls")) resized.observe(box);

// For browsers in which a style sheet cannot open a folded part.
addEventListener("beforeprint", () => {
  const folded = all("details:not([open], .code)");
  for (const part of folded) part.open = true;
  addEventListener("afterprint", () => folded.forEach((part) => (part.open = false)), { once: true });
});
