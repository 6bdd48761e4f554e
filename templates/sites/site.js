// Says whether each branch is open now, by the clock where the branch is. See `links/graph/open_now.py`.
(() => {
  const DAY = 24 * 60;
  const DAY_MS = DAY * 60 * 1000;
  const DAYS_AHEAD = 8;
  const clocks = {};

  // The branch's date, as midnight UTC, and the minutes since its day began.
  function nowIn(timeZone) {
    const numeric = { year: "numeric", month: "numeric", day: "numeric", hour: "numeric", minute: "numeric" };
    clocks[timeZone] ??= new Intl.DateTimeFormat("en-US", { timeZone, hourCycle: "h23", ...numeric });
    const parts = clocks[timeZone].formatToParts(new Date());
    const { year, month, day, hour, minute } = Object.fromEntries(parts.map((part) => [part.type, +part.value]));
    return { today: Date.UTC(year, month - 1, day), minutes: hour * 60 + minute };
  }

  // A date's openings: its special hours, else those it has every year, else its weekday's. Undefined if unknown.
  function hoursOn(date, week, dates) {
    const name = date.toISOString().slice(0, 10);
    return dates[name] ?? dates[name.slice(5)] ?? week[(date.getUTCDay() + 6) % 7];
  }

  // The openings from yesterday on, in minutes from the start of today. Those that touch are joined.
  function openings(today, week, dates) {
    const found = [];
    for (let day = -1; day <= DAYS_AHEAD; day++) {
      const hours = hoursOn(new Date(today + day * DAY_MS), week, dates);
      if (!hours && day >= 0) break;
      for (const [opens, closes] of hours ?? []) {
        const last = found.at(-1);
        if (last && day * DAY + opens <= last.closes) last.closes = Math.max(last.closes, day * DAY + closes);
        else found.push({ opens: day * DAY + opens, closes: day * DAY + closes });
      }
    }
    return found;
  }

  // As `common/hours.py` writes a time in the table of hours.
  function timeOf(minutes, clock) {
    const hour = Math.floor((minutes % DAY) / 60);
    const minute = String(minutes % 60).padStart(2, "0");
    if (minutes % DAY === 0) return "midnight";
    if (clock === "24") return `${String(hour).padStart(2, "0")}:${minute}`;
    if (minutes % DAY === DAY / 2) return "noon";
    return `${hour % 12 || 12}${minute === "00" ? "" : `:${minute}`} ${hour < 12 ? "am" : "pm"}`;
  }

  function dayOf(minutes, today) {
    const days = Math.floor(minutes / DAY);
    if (minutes === DAY) return " tonight";
    if (days < 2) return days ? " tomorrow" : "";
    const form = days < 7 ? { weekday: "long" } : { month: "long", day: "numeric" };
    return ` ${new Date(today + days * DAY_MS).toLocaleDateString("en-US", { timeZone: "UTC", ...form })}`;
  }

  // Whether the branch is open and what happens next, or null if today's hours are unknown.
  function status({ zone, clock, week: weekText, dates: datesText }) {
    const week = JSON.parse(weekText);
    const dates = JSON.parse(datesText ?? "{}");
    const { today, minutes } = nowIn(zone);
    const next = openings(today, week, dates).find((opening) => opening.closes > minutes);
    if (next && next.opens <= minutes) {
      if (next.closes - minutes >= DAY) return { isOpen: true, next: "All day and night" };
      return { isOpen: true, next: `Closes ${timeOf(next.closes, clock)}` };
    }
    if (!hoursOn(new Date(today), week, dates)) return null;
    return { isOpen: false, next: next && `Opens ${timeOf(next.opens, clock)}${dayOf(next.opens, today)}` };
  }

  function show(element) {
    let now = null;
    try {
      now = status(element.dataset);
    } catch {
      // This browser does not know the time zone. The table of hours still stands.
    }
    (element.closest(".clock") ?? element).hidden = !now;
    if (!now) return;
    const word = Object.assign(document.createElement("b"), { textContent: now.isOpen ? "Open now" : "Closed" });
    element.classList.toggle("is-open", now.isOpen);
    element.replaceChildren(word, now.next ? ` · ${now.next}` : "");
  }

  const showAll = () => document.querySelectorAll(".open-now").forEach(show);
  showAll();
  setInterval(showAll, 30 * 1000);
  document.addEventListener("visibilitychange", showAll); // A phone stops the timers of a tab that is out of sight.
})();

// Tells the server when a button is tapped. The buttons are plain links, and never wait for this.
(() => {
  const address = new URL("-/tap", document.currentScript.src);
  const KINDS = { call: "a[href^='tel:']", directions: ".directions", website: ".website, .main-site", booking: ".book" };

  function report(event) {
    const link = event.target.closest?.("a[href]");
    if (!link || event.button > 1) return; // The right button only opens a menu.
    const kind = link.dataset.tap ?? Object.keys(KINDS).find((name) => link.matches(KINDS[name]));
    if (!kind) return;
    const fields = new URLSearchParams({ kind, page: location.pathname });
    const card = link.closest("[data-business]");
    if (card) fields.set("business", card.dataset.business);
    navigator.sendBeacon?.(address, fields);
  }

  document.addEventListener("click", report);
  document.addEventListener("auxclick", report);
})();
