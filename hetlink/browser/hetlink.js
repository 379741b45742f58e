// Runs in the local server's Neo4j Browser before Browser's own scripts. jars.lock pins the version that it knows.
(() => {
  const MOST_WIDTH = 10; // pixels, at a score of 1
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
  const scoreOf = ({ __data__: edge }) => (edge?.type?.startsWith("PREDICTED_") ? Number(edge.propertyMap.score) : NaN);
  const drawByScore = (element, best) => {
    const [edge, score, outline] = [element.__data__, scoreOf(element), element.querySelector("path.b-outline")];
    // Mostly by its share of the best score in the picture, since one node's scores are often close together.
    const strength = (score / best) * best ** 0.25;
    outline.style.stroke = outline.getAttribute("fill");
    outline.style.strokeWidth = `${MOST_WIDTH * strength}px`;
    outline.style.opacity = 0.3 + 0.7 * strength;
    // Captions are cut to fit, which would hide an exponent.
    const caption = edge.caption.replace(edge.propertyMap.score, score.toPrecision(2));
    edge.captionLength = (edge.captionLength * caption.length) / edge.caption.length + MOST_WIDTH;
    edge.caption = caption;
    edge.propertyMap.score = score.toPrecision(2);
  };
  new MutationObserver((changes) => {
    const added = changes.flatMap(({ addedNodes }) => [...addedNodes]);
    const predicted = added.filter((node) => node.matches?.("g.relationship") && scoreOf(node) > 0);
    const best = Math.max(...predicted.map(scoreOf));
    for (const element of predicted) drawByScore(element, best);
  }).observe(document.body, { childList: true, subtree: true });
})();
