// A whole Chorus client. A page with a bundler can use the npm package chorus-js instead.
export function publishSteps(chorusClientId, steps) {
  const url = new URLSearchParams(location.search).get("TESTDRIVER_URL");
  if (!url) return;
  const socket = new WebSocket(url);
  const send = (type, fields) => socket.send(JSON.stringify({ type, chorusClientId, ...fields }));

  socket.onopen = () => {
    send("CONNECT");
    // JSON leaves out the function `run`.
    steps.forEach((step, index) => send("PUBLISH_STEP", { stepId: String(index), ...step }));
    send("STEPS_ALIGNED");
  };

  socket.onmessage = async ({ data }) => {
    const { stepId, executionId, contextVariables, arguments: groups } = JSON.parse(data);
    try {
      const result = await steps[stepId].run(...groups, contextVariables);
      send("STEP_SUCCEEDED", { stepId, executionId, contextVariables, result, awaited: true });
    } catch (error) {
      send("STEP_FAILED", { stepId, executionId, description: error.message });
    }
  };
}
