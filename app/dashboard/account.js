// A page whose session has ended would go on showing its last state, as if nothing had happened since.
window.tunnelscopeSessionWatch ??= setInterval(async () => {
  const answer = await fetch("/session").catch(() => null);
  if (answer?.status === 401) {
    location.assign(`/sign-in?${new URLSearchParams({ ended: 1, next: location.pathname + location.search })}`);
  }
}, 2000);
