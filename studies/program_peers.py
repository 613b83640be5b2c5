"""One solver's best values on MPS files, on one thread. Reading is outside its time.

    python studies/program_peers.py highs|cp-sat|local-mip SECONDS FILE...

It is a process of its own, because HiGHS and OR-Tools cannot share one. The last line is JSON.
"""

import json
import sys
import time


def highs(file, seconds):
    import highspy

    solver = highspy.Highs()
    for option in {"output_flag": False, "threads": 1}.items():
        solver.setOptionValue(*option)
    solver.readModel(file)
    solver.setOptionValue("time_limit", seconds)
    solver.run()
    info = solver.getInfo()
    return info.objective_function_value if info.primal_solution_status == 2 else None


def cp_sat(file, seconds):
    from ortools.linear_solver.python import model_builder

    model, solver = model_builder.Model(), model_builder.Solver("sat")
    model.import_from_mps_file(file)
    solver.set_solver_specific_parameters(f"num_workers:1 max_time_in_seconds:{seconds}")
    is_found = solver.solve(model).name in ("OPTIMAL", "FEASIBLE")
    return solver.objective_value if is_found else None


def local_mip(file, seconds):
    """Its limit is raised by the time that it takes to read the file."""
    import localmip_py

    def run(limit):
        solver, began = localmip_py.LocalMIP(), time.perf_counter()
        solver.set_model_file(file)
        solver.set_log_obj(False)
        solver.set_time_limit(limit)
        solver.run()
        return solver, time.perf_counter() - began

    solver, _ = run(seconds + run(1e-4)[1])
    return solver.get_obj_value() if solver.is_feasible() else None


if __name__ == "__main__":
    name, limit, *files = sys.argv[1:]
    solve = {"highs": highs, "cp-sat": cp_sat, "local-mip": local_mip}[name]
    print("\nvalues", json.dumps([solve(file, float(limit)) for file in files]), flush=True)
