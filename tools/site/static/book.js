// What the theme leaves undone: downloads from disk, and two sidebars that follow the reader.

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
  link.closest("dialog")?.close();
  if (link.closest(".bd-sidebar-secondary")) {
    document.querySelectorAll("input.sidebar-toggle").forEach((drawer) => (drawer.checked = false));
  }
});

window.addEventListener("load", () => {
  const current = document.querySelector(".bd-sidebar-primary a.current");
  const sidebar = current?.closest(".bd-sidebar-primary");
  if (sidebar) sidebar.scrollTop += current.getBoundingClientRect().top - window.innerHeight / 2;
});
