// htmx is silent when a request fails, and a vote that was not saved must not look saved.
document.addEventListener("htmx:afterRequest", (event) => {
  document.getElementById("request-failed").hidden = event.detail.xhr.status === 200;
});
