// Moves the explorers of the built site: each position's marks were drawn in advance.
(() => {
  const parsed = new WeakMap();

  document.addEventListener("input", ({ target }) => {
    const explorer = target.closest(".pg-explorer");
    if (!explorer) return;
    if (!parsed.has(explorer)) parsed.set(explorer, JSON.parse(explorer.querySelector("script").textContent));
    const { readouts, fragments, frames } = parsed.get(explorer);

    let position = 0;
    explorer.querySelectorAll("input[type=range], input:checked").forEach((control, i) => {
      const index = Number(control.value);
      position = position * readouts[i].length + index;
      if (control.type !== "range") return;
      control.setAttribute("aria-valuetext", readouts[i][index]);
      control.nextElementSibling.textContent = readouts[i][index];
    });

    const [marks, note] = frames[position];
    explorer.querySelectorAll(".pg-marks").forEach((panel, i) => (panel.innerHTML = fragments[marks[i]] ?? ""));
    explorer.querySelector(".pg-note").textContent = note;
    explorer.querySelector(".pg-stage").classList.toggle("pg-invalid", marks.length === 0);
  });
})();
