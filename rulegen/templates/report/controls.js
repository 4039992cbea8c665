// The page is complete without this: it only adds searching, filtering and copying.
const search = document.getElementById("search");
const verdict = document.getElementById("verdict");
const rules = [...document.querySelectorAll("[data-verdict]")].map((element) => ({
  element,
  text: [...element.querySelectorAll(".searched")].map((part) => part.textContent).join(" ").toLowerCase(),
}));

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  for (const { element, text } of rules) {
    const wanted = !verdict.value || element.dataset.verdict === verdict.value;
    element.hidden = !(wanted && words.every((word) => text.includes(word)));
  }
  const shown = rules.filter(({ element }) => !element.hidden).length;
  document.getElementById("shown").value = `${shown} of ${rules.length} shown`;
}

search.oninput = verdict.onchange = filter;
document.querySelector(".controls").hidden = rules.length < 2;
filter();

const reader = document.querySelector("#reader pre").textContent;
for (const snippet of document.querySelectorAll(".snippet")) {
  const button = snippet.appendChild(document.createElement("button"));
  const code = snippet.querySelector("pre");
  button.textContent = "Copy";
  button.onclick = async () => {
    getSelection().selectAllChildren(code);
    const preamble = snippet.matches(".python") ? `${reader}\n\n` : "";
    await navigator.clipboard.writeText(preamble + code.textContent);
    button.textContent = "Copied";
  };
  button.onblur = () => (button.textContent = "Copy");
}
