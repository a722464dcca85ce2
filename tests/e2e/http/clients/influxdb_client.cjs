// Usage: node influxdb_client.cjs URL TOKEN
const { InfluxDB, Point } = require("@influxdata/influxdb-client");

async function main(url, token) {
  const writer = new InfluxDB({ url, token }).getWriteApi("any", "metrics", "s", { maxRetries: 0 });
  for (let n = 1; n <= 200; n++) {
    writer.writePoint(new Point("client").tag("place", "a b").intField("v", n).timestamp(n));
    // The client compresses only the larger second request.
    if (n === 1) await writer.flush();
  }
  await writer.close();
}

main(...process.argv.slice(2));
