"""What the note model may know of the future: the plan's rests, cadences and given notes."""

from contrafact.methods.voices.kernels.records import ATTACK, FAR, HOLD, PAUSE, REST, kernel
from contrafact.support.arrays import Array


@kernel
def look_ahead(plans: Array, times: Array) -> None:
    """Fill in what each cell can know of the plan that follows it."""
    goal, to_goal = 0, FAR
    for cell in range(len(plans) - 1, -1, -1):
        time, last = times[cell], cell == len(plans) - 1
        if time.cadence:
            goal, to_goal = 12, 0
            for voice in range(plans.shape[1] - 1, -1, -1):
                if plans[cell, voice].pitch > REST:
                    whose = 2 + (voice > 0) + 2 * (time.cadence >= PAUSE)
                    goal = 12 * whose + (plans[cell, voice].pitch - 7 * time.home) % 12
        time.goal, time.to_goal = goal if to_goal < FAR else 0, to_goal
        to_goal = min(to_goal + 1, FAR)
        for voice in range(plans.shape[1]):
            mine, then = plans[cell, voice], plans[cell if last else cell + 1, voice]
            ends = last or then.pitch == REST or times[cell + 1].resumes
            mine.left = 1 if ends else min(then.left + 1, FAR)
            if last or then.pitch == REST or then.attack == ATTACK:
                mine.due = mine.length = 1
            else:
                mine.due = min(then.due + 1, FAR)
                mine.length = mine.due if then.attack == HOLD and then.length else 0
            if last or then.pitch == REST:
                mine.next_pitch, mine.to_next = REST, FAR
            elif then.pitch > REST and (then.attack == ATTACK or then.pitch != mine.pitch):
                mine.next_pitch, mine.to_next = then.pitch, 1
            else:
                mine.to_next = min(then.to_next + 1, FAR)
                mine.next_pitch = then.next_pitch if mine.to_next < FAR // 2 else REST
