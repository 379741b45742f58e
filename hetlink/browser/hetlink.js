// Runs in the local server's Neo4j Browser before Browser's own scripts. jars.lock pins the version that it knows.
(() => {
  const MOST_WIDTH = 14; // pixels, at a score of 1
  const stored = (key) => JSON.parse(localStorage.getItem(`neo4j.${key}`)) ?? {};
  const store = (key, value) => localStorage.setItem(`neo4j.${key}`, JSON.stringify(value));

  // Browser reads a link only as it starts, and two of hetlink's links differ only in their fragment.
  addEventListener("hashchange", () => location.hash.includes("&style=hetlink") && location.reload());

  if (location.hash.includes("&style=hetlink")) {
    // Later rules win, so the user's own rules for other labels and types come first.
    const sheet = JSON.parse(HETLINK_SHEET);
    const others = Object.entries(stored("grass")).filter(([selector]) => !(selector in sheet));
    store("grass", { node: {}, relationship: {}, ...Object.fromEntries(others), ...sheet });
    // Otherwise Browser adds the edges of other runs between the nodes that it shows.
    store("settings", { ...stored("settings"), autoComplete: false });
  }

  // A style sheet cannot read a property, so each predicted edge is drawn by its score here.
  const drawByScore = (element) => {
    const edge = element.__data__;
    const score = Number(edge?.propertyMap?.score);
    if (!edge?.type?.startsWith("PREDICTED_") || !(score >= 0)) return;
    const strength = Math.sqrt(score); // most scores are small
    const outline = element.querySelector("path.b-outline");
    outline.style.stroke = outline.getAttribute("fill");
    outline.style.strokeWidth = `${MOST_WIDTH * strength}px`;
    outline.style.opacity = Math.min(1, 0.25 + 1.5 * strength);
    // Captions are cut to fit, which would hide an exponent.
    const caption = edge.caption.replace(edge.propertyMap.score, score.toPrecision(2));
    edge.captionLength *= caption.length / edge.caption.length;
    edge.caption = caption;
    edge.propertyMap.score = score.toPrecision(2);
  };
  new MutationObserver((changes) => {
    for (const { addedNodes } of changes) {
      for (const node of addedNodes) if (node.matches?.("g.relationship")) drawByScore(node);
    }
  }).observe(document.body, { childList: true, subtree: true });
})();
