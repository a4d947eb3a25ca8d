#!/usr/bin/env python3
"""OpenMM's time steps on a box of water with PME. The forces are checked with its reference platform."""

import time

import numpy as np
import openmm
from measure import Operation, is_close, time_operations
from openmm import app

SIDE_NM, STEPS = 3, 10

field = app.ForceField("tip3p.xml")
box = app.Modeller(app.Topology(), [])
box.addSolvent(field, boxSize=openmm.Vec3(SIDE_NM, SIDE_NM, SIDE_NM))
system = field.createSystem(box.topology, nonbondedMethod=app.PME, nonbondedCutoff=0.9, constraints=app.HBonds)


def context(platform: str, positions: object, **properties: str) -> openmm.Context:
    integrator = openmm.LangevinMiddleIntegrator(300, 1, 0.002)
    made = openmm.Context(system, integrator, openmm.Platform.getPlatformByName(platform), properties)
    made.setPositions(positions)
    return made


def forces(of: openmm.Context) -> np.ndarray:
    found = of.getState(getForces=True).getForces(asNumpy=True)
    return found / found.unit


def steps(precision: str) -> Operation:
    water = context("OpenCL", box.positions, Precision=precision, OpenCLPlatformIndex="0", UseCpuPme="false")

    def positions() -> object:
        return water.getState(getPositions=True).getPositions(asNumpy=True)

    return Operation(
        lambda: (water.getIntegrator().step(STEPS), positions()),
        lambda: is_close(forces(water), forces(context("Reference", positions())), 2e-3),
    )


start = time.perf_counter()
operations = {f"steps_{precision}": steps(precision) for precision in ("single", "mixed")}
time_operations(operations, time.perf_counter() - start)
