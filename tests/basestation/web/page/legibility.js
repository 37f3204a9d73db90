// What is shown with less contrast than WCAG 2.2 level AA asks: 4.5 for text (1.4.3), and 3 for
// the edges of fields and the lines of charts (1.4.11). And each control that has no label.
() => {
  const parse = (colour) => { const [r, g, b, alpha = 1] = colour.match(/[\d.]+/g).map(Number); return [r, g, b, alpha]; };
  const over = ([r, g, b, alpha], below) => [r, g, b].map((level, k) => alpha * level + (1 - alpha) * below[k]);
  const linear = (level) => (level / 255 <= 0.04045 ? level / 255 / 12.92 : ((level / 255 + 0.055) / 1.055) ** 2.4);
  const luminance = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b);

  // A picture may have any colour, so what lies on one is set against both black and white.
  const grounds = (element) => (!element || element.matches(".stage") ? [[0, 0, 0], [255, 255, 255]]
    : grounds(element.parentElement).map((below) => over(parse(getComputedStyle(element).backgroundColor), below)));

  const faults = new Set();

  function need(least, colour, element, what) {
    for (const ground of grounds(element)) {
      const [dark, light] = [over(parse(colour), ground), ground].map(luminance).sort((a, b) => a - b);
      const ratio = (light + 0.05) / (dark + 0.05);
      if (ratio < least) faults.add(`${what}: ${colour} on rgb(${ground}) has contrast ${ratio.toFixed(2)}`);
    }
  }

  for (const element of document.body.querySelectorAll("*")) {
    if (!element.checkVisibility() || element.disabled) continue;
    const style = getComputedStyle(element), isField = element.matches("select, input:not([type=checkbox], [type=range], [type=file])");
    const hasText = [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
    if (hasText || isField) need(4.5, element instanceof SVGElement ? style.fill : style.color, element, `text of ${element.tagName}`);
    if (element.placeholder) need(4.5, getComputedStyle(element, "::placeholder").color, element, "a placeholder");
    if (isField || element.matches("button, .button")) need(3, style.borderTopColor, element.parentElement, `edge of ${element.tagName}`);
    if (element.matches(".curve, .event")) need(3, style.stroke, element, "a chart's line");
    if (element.matches("input, select, button") && !(element.ariaLabel || element.labels.length || element.matches("button:not(:empty)"))) {
      faults.add(`no label: ${element.outerHTML}`);
    }
  }
  return [...faults];
}
