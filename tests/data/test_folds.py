from collections import Counter

from askfirst.data.folds import folds, priors


def crowd(size):
    return {f"p{n}": {"who": f"p{n}"} for n in range(size)}


def test_ten_people_each_learn_from_the_other_nine():
    for person, others in priors(crowd(10)).items():
        assert {answers["who"] for answers in others} == crowd(10).keys() - {person}


def test_more_people_make_five_even_folds_whatever_their_order():
    assert sorted(Counter(folds(crowd(11)).values()).values()) == [2, 2, 2, 2, 3]
    assert folds(reversed(crowd(48))) == folds(crowd(48))


def test_a_fold_shares_one_tuple_with_exactly_the_other_folds():
    fold_of, known = folds(crowd(48)), priors(crowd(48))
    assert len({id(others) for others in known.values()}) == 5
    for person, others in known.items():
        outside = {who for who in fold_of if fold_of[who] != fold_of[person]}
        assert {answers["who"] for answers in others} == outside


def test_withdrawing_every_answer_changes_nothing_in_ones_own_priors():
    for person, others in priors(crowd(11)).items():
        assert priors(crowd(11) | {person: {}})[person] == others
