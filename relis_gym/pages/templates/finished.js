// A service worker for /finished alone. The program has ended by then, so a reload is answered
// from the tab's own storage, which the browser empties when the tab closes.
const restore = `<!doctype html><meta charset="utf-8"><script>
const page = sessionStorage.getItem("finished");
if (page) addEventListener("load", () => { document.write(page); document.close(); });
else location.replace("/");
</script>`;
const headers = {
  "Content-Type": "text/html",
  "Content-Security-Policy":
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:",
};
addEventListener("fetch", (event) => event.respondWith(new Response(restore, { headers })));
