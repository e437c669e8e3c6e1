// Pannellum, showing any bitmap through any rotation, with guides drawn over it.

import { DEGREE, anglesOf, apply, product, rotation, transposed } from "./rotations.js";

const PLUMB_STEP = 15; // degrees

export class Viewer {
  turn = rotation(0, 0, 0); // from a direction as it is shown to one in the bitmap
  showsGuides = true;
  pointer = null; // [x, y], through which one more plumb line hangs
  onFrame = () => {};

  constructor(container, overlay, bitmap) {
    this.container = container;
    this.overlay = overlay;
    this.bitmap = bitmap;
    this.pannellum = pannellum.viewer(container, {
      panorama: bitmap,
      dynamic: true,
      dynamicUpdate: true,
      autoLoad: true,
      showControls: false,
      disableKeyboardCtrl: true,
      hfov: 100,
      minHfov: 15,
      maxHfov: 130,
      friction: 0.3,
    });
    if (!this.pannellum.isLoaded()) throw new Error("the viewer needs WebGL, which this browser has turned off");
    this.pannellum.setUpdate(false);
    this.renderer = this.pannellum.getRenderer();
    const gl = this.renderer.getCanvas().getContext("webgl");
    this.maxWidth = gl.getParameter(gl.MAX_TEXTURE_SIZE);

    // Pannellum's own horizon setting composes pitch and roll in the other order, and stops at 90°.
    const render = this.renderer.render.bind(this.renderer);
    let isDue = false;
    const draw = () => {
      isDue = false;
      const seen = anglesOf(product(this.turn, this.camera));
      render(seen.pitch * DEGREE, seen.yaw * DEGREE, this.pannellum.getHfov() * DEGREE, { roll: -seen.roll * DEGREE });
      this.drawGuides();
      this.onFrame();
    };
    this.renderer.render = () => {
      if (!isDue) queueMicrotask(draw); // once, however often one event asks
      isDue = true;
    };
    new ResizeObserver(() => this.pannellum.resize()).observe(container);
  }

  get camera() {
    return rotation(this.pannellum.getYaw(), this.pannellum.getPitch(), 0);
  }

  /** In CSS pixels. */
  get focal() {
    return this.container.clientWidth / 2 / Math.tan((this.pannellum.getHfov() * DEGREE) / 2);
  }

  show(bitmap, turn) {
    if (bitmap !== this.bitmap) this.renderer.init(bitmap, "equirectangular", false, 2 * Math.PI, Math.PI, 0, () => {}, {});
    else if (String(turn) === String(this.turn)) return;
    Object.assign(this, { bitmap, turn });
    this.pannellum.setUpdate(false); // draws once
  }

  look(yaw, pitch, zoom = 1) {
    const view = this.pannellum;
    view.lookAt(view.getPitch() + pitch, view.getYaw() + yaw, view.getHfov() * zoom, false);
    view.setUpdate(false);
  }

  /** The heading and height, in degrees, of a point of the container. */
  bearing([x, y]) {
    const { clientWidth, clientHeight } = this.container;
    const ray = apply(this.camera, [x - clientWidth / 2, this.focal, clientHeight / 2 - y]);
    return { yaw: Math.atan2(ray[0], ray[1]) / DEGREE, pitch: Math.atan2(ray[2], Math.hypot(ray[0], ray[1])) / DEGREE };
  }

  drawGuides() {
    const { clientWidth: width, clientHeight: height } = this.container, scale = devicePixelRatio;
    Object.assign(this.overlay, { width: width * scale, height: height * scale });
    if (!this.showsGuides) return;
    const pen = this.overlay.getContext("2d"), toCamera = transposed(this.camera), reach = width + height;
    pen.setTransform(scale, 0, 0, -scale, (width * scale) / 2, (height * scale) / 2);

    // A great circle is seen as a straight line.
    const circle = (normal, colour, thickness) => {
      const [x, forward, y] = apply(toCamera, normal), length = Math.hypot(x, y);
      const offset = (-forward * this.focal) / length, [nx, ny] = [x / length, y / length];
      if (!(Math.abs(offset) < reach)) return;
      pen.beginPath();
      pen.moveTo(nx * offset - ny * reach, ny * offset + nx * reach);
      pen.lineTo(nx * offset + ny * reach, ny * offset - nx * reach);
      for (const [strokeStyle, lineWidth] of [["rgb(0 0 0 / 0.14)", thickness + 2], [colour, thickness]]) {
        Object.assign(pen, { strokeStyle, lineWidth }).stroke();
      }
    };
    const plumb = (yaw, ...style) => circle([Math.cos(yaw * DEGREE), -Math.sin(yaw * DEGREE), 0], ...style);
    for (let yaw = 0; yaw < 180; yaw += PLUMB_STEP) plumb(yaw, "rgb(255 255 255 / 0.5)", 1);
    if (this.pointer) plumb(this.bearing(this.pointer).yaw, "#f5b84b", 1.5);
    circle([0, 0, 1], "#5fd4b0", 2);
  }
}
