// Plays a GLB in PlayCanvas, on the device that draws nothing.
import * as pc from 'playcanvas';

function start() {
  const canvas = { id: 'canvas', width: 1, height: 1, getBoundingClientRect: () => ({}) };
  const options = Object.assign(new pc.AppOptions(), {
    graphicsDevice: new pc.NullGraphicsDevice(canvas),
    componentSystems: [pc.RenderComponentSystem, pc.AnimComponentSystem],
    resourceHandlers: [pc.ContainerHandler, pc.RenderHandler],
  });
  const app = new pc.AppBase(canvas);
  app.init(options);
  return app;
}

function load(app, bytes) {
  const file = { url: 'model.glb', contents: new Uint8Array(bytes).buffer };
  const asset = new pc.Asset('model', 'container', file, {}, { morphPreserveData: true });
  return new Promise((resolve, reject) => {
    asset.on('load', () => resolve(asset.resource)).on('error', reject);
    app.assets.add(asset);
    app.assets.load(asset);
  });
}

/** PlayCanvas morphs and skins in shaders, so that is done here, from its weights and joints. */
function verticesOf({ mesh, node, morphInstance, skinInstance }) {
  const [positions, joints, weights] = [[], [], []];
  const count = mesh.getPositions(positions);
  mesh.getVertexStream(pc.SEMANTIC_BLENDINDICES, joints);
  mesh.getVertexStream(pc.SEMANTIC_BLENDWEIGHT, weights);
  morphInstance?.morph.targets.forEach(({ deltaPositions }, t) =>
    deltaPositions.forEach((delta, i) => (positions[i] += delta * morphInstance.getWeight(t))),
  );
  const matrices = skinInstance?.bones.map((bone, j) =>
    new pc.Mat4().mul2(bone.getWorldTransform(), mesh.skin.inverseBindPose[j]),
  );
  return Array.from({ length: count }, (_, v) => {
    const local = new pc.Vec3(positions.slice(3 * v, 3 * v + 3));
    if (!matrices) return node.getWorldTransform().transformPoint(local).toArray();
    const place = new pc.Vec3();
    for (let i = 4 * v; i < 4 * v + 4; i++) {
      place.addScaled(matrices[joints[i]].transformPoint(local), weights[i]);
    }
    return place.toArray();
  });
}

/** The clip's length in seconds, and at each of `times` every vertex's place in the world. */
export async function play(bytes, name, times, previous) {
  const app = start();
  const container = await load(app, bytes);
  const root = container.instantiateRenderEntity();
  const tracks = container.animations.map((asset) => asset.resource);
  const anim = root.addComponent('anim');
  for (const track of tracks) anim.assignAnimation(track.name, track, undefined, 1, false);
  anim.update(0);
  if (previous) {
    anim.baseLayer.play(previous);
    anim.update(0.3);
  }
  anim.baseLayer.play(name);
  const meshes = root.findComponents('render').flatMap((render) => render.meshInstances);
  const poses = times.map((time) => {
    anim.baseLayer.activeStateCurrentTime = time;
    anim.update(0);
    return meshes.flatMap(verticesOf);
  });
  return { seconds: anim.baseLayer.activeStateDuration, poses };
}
