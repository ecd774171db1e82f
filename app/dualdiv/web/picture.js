// An item's picture. It is asked for only if the server allows its host.

import { server } from "./api.js";
import { el } from "./dom.js";

export const isPicture = (name) => /^(image|picture|cover|poster)(_url)?$/.test(name);

/** The value as a URL, if it is one of http or https. */
export const webAddress = (value) =>
  typeof value === "string" && /^https?:\/\//i.test(value) && URL.canParse(value) ? new URL(value) : null;

/** The frame keeps its size whether or not the picture comes. */
export function picture({ attributes }) {
  const address = Object.entries(attributes)
    .flatMap(([name, value]) => (isPicture(name) ? value : []))
    .map(webAddress)
    .find((url) => isAllowed(url, server.picture_hosts));
  if (!address) return null;
  const onerror = (event) => event.target.remove();
  const image = el("img", { alt: "", loading: "lazy", referrerpolicy: "no-referrer", onerror, src: address });
  return el("span.picture", image);
}

export const isAllowed = (url, hosts) => url !== null && hosts.some((host) => isOn(host, url));

/** As in a Content-Security-Policy, `*.cdn.example` is every name under `cdn.example`, but not that name itself. */
function isOn(host, url) {
  const { protocol, hostname, port } = new URL(host.replace("*.", ""));
  const isNamed = host.includes("*.") ? url.hostname.endsWith(`.${hostname}`) : url.hostname === hostname;
  return isNamed && url.protocol === protocol && url.port === port;
}
