// The text that embeds a badge needs the site's own address, which only the browser knows.
{
  const site = new URL("..", location.href).href.replaceAll("(", "%28").replaceAll(")", "%29");
  for (const block of document.querySelectorAll(".embed")) block.textContent = block.textContent.replaceAll("(SITE/", () => `(${site}`);
}
