// What the theme leaves undone: downloads from disk, sidebars that follow the reader, and wide things on a phone.

// Called by the script that stands beside each notebook.
function saveNotebook(name, text) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/x-ipynb+json" }));
  link.download = name;
  link.click();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link) return;
  if (link.origin === location.origin && link.pathname.endsWith(".ipynb")) {
    event.preventDefault();
    document.head.append(Object.assign(document.createElement("script"), { src: `${link.href}.js` }));
  }
  link.closest("dialog")?.close(); // on a phone, each sidebar opens as a dialog
});

window.addEventListener("load", () => {
  const current = document.querySelector(".bd-sidebar-primary a.current");
  const sidebar = current?.closest(".bd-sidebar-primary");
  const bottom = current?.getBoundingClientRect().bottom;
  if (bottom > 0.8 * window.innerHeight) sidebar.scrollTop += bottom - window.innerHeight / 2;
});

function stackIfTooWide(table) {
  if (table.classList.contains("stacked") || table.scrollWidth <= table.parentElement.clientWidth + 1) return;
  const headings = [...(table.tHead?.rows[0].cells ?? [])];
  for (const cell of table.querySelectorAll("tbody td")) {
    const heading = headings[cell.cellIndex]?.firstElementChild ?? headings[cell.cellIndex];
    if (!heading || !cell.textContent.trim()) continue;
    const label = Object.assign(document.createElement("span"), { className: "column-heading" });
    label.append(...heading.cloneNode(true).childNodes);
    cell.prepend(label);
  }
  table.classList.add("stacked");
}

// Printed columns stay in line if the type shrinks. Only below the least size that can be read do lines wrap.
function shrinkToFit(output) {
  const [LETTER_WIDTH, LEAST_PIXELS, PADDING] = [0.61, 9, 12];
  const letters = Math.max(...output.textContent.split("\n").map((line) => line.trimEnd().length));
  const pixels = (output.closest("section").clientWidth - 3 * PADDING) / letters / LETTER_WIDTH;
  output.style.setProperty("--fitted-size", `min(0.78rem, ${Math.max(pixels, LEAST_PIXELS)}px)`);
}

async function fitToPhone() {
  if (!matchMedia("(max-width: 576px)").matches) return;
  await window.MathJax?.startup?.promise;
  document.querySelectorAll("article table").forEach(stackIfTooWide);
  document.querySelectorAll("article .cell_output pre").forEach(shrinkToFit);
}
["load", "resize", "toggle"].forEach((name) => window.addEventListener(name, fitToPhone, { capture: name === "toggle" }));
