// Usage: node influxdb3_client.cjs URL TOKEN
const { InfluxDBClient, Point } = require("@influxdata/influxdb3-client");

function hundredPoints(first) {
  return Array.from({ length: 100 }, (_, i) =>
    Point.measurement("client").setTag("place", "a b").setIntegerField("v", first + i).setTimestamp(first + i),
  );
}

async function main(host, token) {
  const client = new InfluxDBClient({ host, token });
  if (!(await client.getServerVersion())) throw new Error("/ping gave no version");
  await client.write(hundredPoints(1), "metrics", undefined, { precision: "s" });
  const v3 = { useV2Api: false, noSync: true };
  await client.write(hundredPoints(101), "metrics", undefined, { precision: "s", ...v3 });
  await client.close();
}

main(...process.argv.slice(2));
