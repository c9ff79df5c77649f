"""Putting a scheme together from its parts."""

import numpy as np

from budwood.compiler.program import Program
from budwood.dsl.errors import BudwoodError
from budwood.runtime.learning.companion.agent_aware import AgentAware
from budwood.runtime.learning.companion.dqn import DQN
from budwood.runtime.learning.companion.experience import Scribe
from budwood.runtime.learning.companion.guided import Guided
from budwood.runtime.learning.companion.heuristics import Consultant
from budwood.runtime.learning.companion.scheme import Scheme
from budwood.runtime.learning.companion.strategies import Advised, PredictedCritique, Untaught
from budwood.runtime.learning.companion.taught import TaughtDQN
from budwood.runtime.learning.companion.teachers import Rationed, Teacher


def assemble(
    scheme: Scheme,
    program: Program,
    teacher: Teacher,
    current: Teacher,
    rationed: Rationed | None,
    rng: np.random.Generator,
) -> Guided | TaughtDQN:
    encoding = Scribe(program).encoding
    consultant = Consultant(rationed, scheme, encoding) if rationed else None
    if scheme.strategy == "guided":
        return Guided(program, teacher, current, consultant, scheme.learning_rate, rng)
    strategy: Untaught
    if consultant is None:
        is_alone = scheme.strategy == "none"
        strategy = Untaught() if is_alone else AgentAware(teacher, encoding, scheme.pools)
    elif scheme.strategy == "eapc":
        strategy = PredictedCritique(consultant, scheme, program, rng)
    elif scheme.is_budgeted:
        strategy = Advised(consultant, scheme)
    else:
        raise BudwoodError(f"a person teaches by guided, ca, ea or eapc, not {scheme.strategy}")
    return TaughtDQN(DQN(program, scheme.network, scheme.learning_rate, rng), strategy)
