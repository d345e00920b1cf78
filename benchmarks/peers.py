"""The peers of the engine, each at the best settings found. Jobs return what the benchmark compares."""

import jax
import jax.numpy as jnp
import numpy as np
import pyagrum
from chains import DAYS_PER_YEAR, LoggedChains
from dynamax.hidden_markov_model import BernoulliHMM, hmm_filter, hmm_smoother
from hmmlearn.base import BaseHMM
from hmmlearn.hmm import PoissonHMM

jax.config.update("jax_enable_x64", True)

# Mapping over blocks of cases keeps JAX's arrays in cache, which is quicker than one vmap over them all.
BLOCKS = (50, 250, 1000)


class _BernoulliHMM(BaseHMM):
    """hmmlearn has no model for several binary signals; this is its documented way to add one."""

    def _compute_log_likelihood(self, values):
        return values @ self.log_odds + self.log_none

    def _initialize_sufficient_statistics(self):
        return {**super()._initialize_sufficient_statistics(), "yes": 0}

    def _accumulate_sufficient_statistics(self, stats, values, lattice, posteriors, forward, backward):
        super()._accumulate_sufficient_statistics(stats, values, lattice, posteriors, forward, backward)
        stats["yes"] += posteriors.T @ values


def hmmlearn_tuned_jobs(chains):
    peer = _BernoulliHMM(len(chains.start), implementation="scaling")
    peer.log_odds, peer.log_none = (
        np.log(chains.chances / (1 - chains.chances)).T,
        np.log1p(-chains.chances).sum(1),
    )
    return _hmmlearn_jobs(peer, chains, chains.values.astype(float))


def hmmlearn_shipped_jobs(chains):
    """Its own class for counts, with scaling, which is quicker than its default of logarithms."""
    peer = PoissonHMM(len(chains.start), implementation="scaling")
    peer.lambdas_, peer.n_features = chains.chances, chains.chances.shape[1]
    return _hmmlearn_jobs(peer, chains, chains.values.astype(int))


def _hmmlearn_jobs(peer, chains, values):
    cases, periods, width = values.shape
    peer.startprob_, peer.transmat_ = chains.start, chains.step
    values, lengths = values.reshape(-1, width), [periods] * cases
    return {
        "filter": [lambda: peer.score(values, lengths)],
        "smoother": [lambda: peer.predict_proba(values, lengths)],
        "fitting step": [lambda: peer._do_estep(values, lengths)[1]],
    }


def _compiled(per_case, arrays, finish):
    """Jobs that run a function of one case over all: in one vmap, and in blocks."""
    runs = [jax.jit(jax.vmap(per_case))]
    runs += [
        jax.jit(lambda *each, size=size: jax.lax.map(lambda one: per_case(*one), each, batch_size=size))
        for size in BLOCKS
    ]
    return [lambda run=run: finish(jax.block_until_ready(run(*arrays))) for run in runs]


def _jobs(filtering, smoothing, fitting, arrays):
    return {
        "filter": _compiled(filtering, arrays, lambda found: float(found[0].sum())),
        "smoother": _compiled(smoothing, arrays, np.asarray),
        "fitting step": _compiled(fitting, arrays, lambda found: float(found[1].sum())),
    }


def dynamax_tuned_jobs(chains):
    return {task: runs[:: 1 + len(BLOCKS)] for task, runs in _dynamax_by_hand(chains).items()}


def dynamax_blocked_jobs(chains):
    return {
        task: [run for at, run in enumerate(runs) if at % (1 + len(BLOCKS))]
        for task, runs in _dynamax_by_hand(chains).items()
    }


def _dynamax_on_logs(chains):
    """The filter, with each period's matrix looked up beforehand or as it is needed."""
    start, steps, means = (jnp.asarray(each) for each in (chains.start, chains.step, chains.chances))
    is_exposed = jnp.arange(chains.values.shape[1])[:, None] > 0

    def filtering(events, **transitions):
        # The density of a Poisson process, with time in years.
        emissions = events @ jnp.log(means * DAYS_PER_YEAR).T - is_exposed * means.sum(1)
        found = hmm_filter(start, log_likelihoods=emissions, **transitions)
        return found.marginal_loglik, found.filtered_probs[-1]

    ways = (
        lambda events, sets: filtering(events, transition_matrix=steps[sets]),
        lambda events, sets: filtering(
            events, transition_matrix=None, transition_fn=lambda t: steps[sets[t]]
        ),
    )
    arrays = jnp.asarray(chains.values, float), jnp.asarray(chains.sets)
    return {
        "filter": [run for way in ways for run in _compiled(way, arrays, lambda found: float(found[0].sum()))]
    }


def _dynamax_by_hand(chains):
    """Emissions as a matrix product; cells not seen are masked out."""
    if isinstance(chains, LoggedChains):
        return _dynamax_on_logs(chains)
    start, step = jnp.asarray(chains.start), jnp.asarray(chains.step)
    log_yes, log_no = jnp.log(chains.chances).T, jnp.log1p(-chains.chances).T
    if chains.counts:
        arrays, means = [jnp.asarray(chains.values, float)], jnp.asarray(chains.chances)
        log_factorial = jax.scipy.special.gammaln(jnp.arange(1.0, 257))

        def emissions(counts):
            return counts @ log_yes - means.sum(1) - log_factorial[counts.astype(int)].sum(1, keepdims=True)
    elif chains.seen.all():
        arrays = [jnp.asarray(chains.values, float)]

        def emissions(yes):
            return yes @ (log_yes - log_no) + log_no.sum(0)
    else:
        arrays = [jnp.asarray(answer & chains.seen, float) for answer in (chains.values, 1 - chains.values)]

        def emissions(yes, no):
            return yes @ log_yes + no @ log_no

    def filtering(*seen):
        found = hmm_filter(start, step, emissions(*seen))
        return found.marginal_loglik, found.filtered_probs[-1]

    def smoothing(*seen):
        return hmm_smoother(start, step, emissions(*seen)).smoothed_probs

    def fitting(*seen):
        found = hmm_smoother(start, step, emissions(*seen))
        return (found.trans_probs, [found.smoothed_probs.T @ each for each in seen]), found.marginal_loglik

    return _jobs(filtering, smoothing, fitting, arrays)


def dynamax_shipped_jobs(chains):
    peer = BernoulliHMM(*chains.chances.shape)
    parameters, _ = peer.initialize(
        initial_probs=jnp.asarray(chains.start),
        transition_matrix=jnp.asarray(chains.step),
        emission_probs=jnp.asarray(chains.chances),
    )

    def filtering(values):
        found = peer.filter(parameters, values)
        return found.marginal_loglik, found.filtered_probs[-1]

    jobs = _jobs(
        filtering,
        lambda values: peer.smoother(parameters, values).smoothed_probs,
        lambda values: peer.e_step(parameters, values),
        [jnp.asarray(chains.values, float)],
    )
    return {task: runs[:1] for task, runs in jobs.items()}


def pyagrum_jobs(chains):
    """The last state's posterior in the first case, on a network that is already unrolled."""
    network, evidence = pyagrum.BayesNet(), {}
    previous = None
    for period, values in enumerate(chains.values[0].tolist()):
        state = network.add(f"state{period}", len(chains.start))
        if previous is not None:
            network.addArc(previous, state)
        network.cpt(state)[:] = chains.start if previous is None else chains.step
        for number, (value, chance) in enumerate(zip(values, chains.chances.T, strict=True)):
            signal = network.add(f"signal{period}_{number}", 2)
            network.addArc(state, signal)
            network.cpt(signal)[:] = np.column_stack([1 - chance, chance])
            evidence[signal] = int(value)
        previous = state

    def infer(method):
        inference = method(network)
        inference.setEvidence(evidence)
        inference.addTarget(previous)
        return inference.posterior(previous).toarray()

    methods = (pyagrum.LazyPropagation, pyagrum.VariableElimination, pyagrum.ShaferShenoyInference)
    return [lambda method=method: infer(method) for method in methods]
