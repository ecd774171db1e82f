"""implicit's ALS on the data in DUALDIV_DATA_DIR, at the rank of dualdiv's last build. Prints its timings as JSON."""

import json
import time

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from dualdiv.core.settings import Settings
from dualdiv.service.service import Service


def main() -> None:
    recommender = Service(Settings()).recommender()
    matrix = csr_matrix(recommender.facts.level_matrix() > 0, dtype=np.float32)
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(recommender.model.learned.hyperparameters.factors, 40, 10, random_state=0)
        started = time.perf_counter()
        model.fit(matrix, show_progress=False)
        fit, requests = time.perf_counter() - started, []
        for user in np.random.default_rng(0).integers(matrix.shape[0], size=200).tolist():
            started = time.perf_counter()
            model.recommend(user, matrix[user])
            requests.append(time.perf_counter() - started)
    print(json.dumps({"factors": model.factors, "fit": fit, "recommend": float(np.median(requests))}))


if __name__ == "__main__":
    main()
