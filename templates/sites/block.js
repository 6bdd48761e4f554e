// Puts Linkloom's link block into the element whose id is linkloom-block, or else just after this script.
(async script => {
  // In a site builder's editor or frame, the page's own host is not the website's.
  const page = (script.dataset.site || location.origin) + (location.pathname.startsWith("/") ? location.pathname : "");
  const stop = new AbortController();
  setTimeout(() => stop.abort(), 3000);
  const address = new URL("block?url=" + encodeURIComponent(page), script.src);
  const response = await fetch(address, {credentials: "omit", signal: stop.signal});
  if (response.status !== 200) return;
  const html = await response.text();
  let place = document.getElementById("linkloom-block");
  if (!place) script.after(place = document.createElement("div"));
  place.innerHTML = html;
  if (window !== top) place.querySelectorAll("a").forEach(link => link.target = "_top");
})(document.currentScript).catch(() => {});
