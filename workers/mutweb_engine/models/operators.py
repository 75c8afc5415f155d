"""The operators on a trained model and on its training data, as people meet them. The runner applies them."""

from mutweb_engine.described import Described

_BOUNDARIES = "Add test inputs near the boundaries between classes, where a damaged model goes wrong first."
_SEQUENCES = "Add test sequences that are long, and whose answer depends on their early steps."
_ENOUGH = "Add test inputs, and harder ones, until a model trained on faulty data scores clearly worse."

GAUSSIAN_FUZZING = Described(
    "gaussian-fuzzing", "model", "Adds Gaussian noise to some of one layer's weights.", _BOUNDARIES
)

_ON_LAYERS = {
    "weight-shuffling": "Shuffles the incoming weights of a few neurons.",
    "neuron-switch": "Swaps a few neurons of one layer in pairs.",
    "neuron-activation-inverse": "Inverts the sign of a few neurons, before their activation function.",
    "neuron-block": "Sets a few neurons to zero.",
    "layer-deactivation": "Passes a layer's input on unchanged.",
    "layer-addition": "Applies a layer twice.",
    "activation-removal": "Leaves out the activation function after a layer.",
}
_ON_STEPS = {
    "clear": "Sets a recurrent layer's {} to zero, at one step in ten.",
    "reset": "Puts a recurrent layer's {} back to its value of the step before, at one step in ten.",
    "fuzzing": "Adds Gaussian noise to a recurrent layer's {}, at one step in ten.",
    "precision": "Rounds a recurrent layer's {} to one decimal, at one step in ten.",
}
_ON_DATA = {
    "data-repeat": "Trains with a tenth of the rows given twice.",
    "data-mislabel": "Trains with wrong targets on a tenth of the rows.",
    "data-drop": "Trains without a tenth of the rows.",
    "data-shuffle": "Trains on the rows in another order.",
    "data-noise": "Trains with Gaussian noise on a tenth of the rows.",
}

MODEL_OPERATORS = [
    GAUSSIAN_FUZZING,
    *(Described(name, "model", words, _BOUNDARIES) for name, words in _ON_LAYERS.items()),
    *(
        Described(f"{part}-{change}", "model", words.format(part), _SEQUENCES)
        for part in ("state", "gate")
        for change, words in _ON_STEPS.items()
    ),
]
DATA_OPERATORS = [Described(name, "training", words, _ENOUGH) for name, words in _ON_DATA.items()]
