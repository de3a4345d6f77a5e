// Keeps the visitor's choice of light or dark from page to page. It runs before the page is drawn.
{
  const root = document.documentElement;
  const withStorage = (use) => {
    try {
      use(localStorage);
    } catch {
      // A sandboxed page has no storage, and the choice then lasts until it is left.
    }
  };
  withStorage((storage) => {
    if (storage.testdriverTheme) root.dataset.theme = storage.testdriverTheme;
  });
  document.addEventListener("click", ({ target }) => {
    if (!target.closest("#theme")) return;
    const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = isDark ? "light" : "dark";
    withStorage((storage) => storage.setItem("testdriverTheme", root.dataset.theme));
  });
}
