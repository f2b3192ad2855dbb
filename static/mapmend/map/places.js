// Between the API's degrees and Leaflet's, which do not wrap at the 180th meridian.

let middle = 0;

/** Longitudes are from now on taken on the side of the world where this box is. */
export function centreOn([west, , east]) {
  middle = (west + east + (west > east ? 360 : 0)) / 2;
}

export const latLng = ([lon, lat]) => L.latLng(lat, lon + 360 * Math.round((middle - lon) / 360));

export const placeOf = ({ lon, lat }) => latLng([lon, lat]);

/** The bounds that hold a square of this many metres round each place. */
export const boundsRound = (places, metres) =>
  places.reduce((bounds, place) => bounds.extend(place.toBounds(metres)), L.latLngBounds(places));

export function boundsOf([west, south, east, north]) {
  const width = east - west + (west > east ? 360 : 0);
  const { lng } = latLng([west + width / 2, 0]);
  return L.latLngBounds([south, lng - width / 2], [north, lng + width / 2]);
}

export function boxOf(bounds) {
  const wrap = (lon) => L.Util.wrapNum(lon, [-180, 180], true);
  const [west, east] = [bounds.getWest(), bounds.getEast()];
  const across = east - west >= 360 ? [-180, 180] : [wrap(west), wrap(east)];
  const box = [
    across[0],
    Math.max(bounds.getSouth(), -90),
    across[1],
    Math.min(bounds.getNorth(), 90),
  ];
  return box.map((degrees) => Number(degrees.toFixed(6)));
}
