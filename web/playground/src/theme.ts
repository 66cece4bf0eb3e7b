import { element } from "./dom";

/** The page follows the system until the button is pressed. */
export function setUpTheme(): void {
  const [control, system] = [element("theme"), matchMedia("(prefers-color-scheme: dark)")];
  const { dataset } = document.documentElement;
  const isDark = () => (dataset.theme ? dataset.theme === "dark" : system.matches);
  const label = () => {
    control.textContent = isDark() ? "Light theme" : "Dark theme";
  };
  control.addEventListener("click", () => {
    dataset.theme = isDark() ? "light" : "dark";
    label();
  });
  system.addEventListener("change", label);
  label();
}
