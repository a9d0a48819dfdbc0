"""However a script states its constraints and results, none is dropped or misread."""

START = """
raises = @egopy.internal.checks.raises;
function out = study(fun, varargin)
    [~, ~, out] = egopy.minimize(fun, [0 0], [1 1], 'max_evals', 3, 'seed', 1, 'display', 'off', varargin{:});
end
"""


def test_a_second_output_is_used_or_asked_about(octave):
    octave.run(f"""{START}
        function [f, g] = both(x), f = sum(x); g = 0.5 - x(1); end
        limited = @(varargin) study(@both, 'nonlcon', @(x) -1, varargin{{:}});
        raises(limited, 'egopy:badInput', 'second output');
        raises(@() limited('nargout', 2), 'egopy:badInput', 'second output');
        assert(limited('nargout', 1).outputs, {{'f'; 'g1'}});
        [~, ~, out] = egopy.minimize(@(v) deal(struct('Fval', v.a), 0.5 - v.a), struct('a', [0 1]), ...
                                     'max_evals', 3, 'seed', 1);
        assert(out.history.ineq, 0.5 - out.history.x.a);
        out = study(@(x, level) sum(x), 'fidelities', struct('coarse', 0.5, 'fine', 1), ...
                    'nonlcon', @(x) deal(0.5 - x(1), []));
        assert(out.history.y(:, 2), 0.5 - out.history.x(:, 1));""")


def test_a_gradient_of_named_variables_is_not_taken_for_constraints(octave):
    octave.run(f"""{START}
        function [f, g] = sloped(v), f = v.a^2 + v.b; g = [2 * v.a; 1]; end
        for answer = {{{{'jac', true}}, {{'n_con', 2}}}}
            go = @(varargin) egopy.minimize(@sloped, struct('a', [0 1], 'b', [0 1]), 'max_evals', 1, ...
                                            'journal', answer{{1}}{{1}}, varargin{{:}});
            raises(go, 'egopy:badOutputs', 'gradient');
            [~, ~, first] = egopy.last_run();
            [~, ~, out] = go(answer{{1}}{{:}});
            assert({{first.history.status, out.history.status}}, {{{{'unread'}}, {{'ok'}}}});
            x = out.history.x; y = [x.a^2 + x.b, 2 * x.a, 1];
            assert(out.history.y, y(1:1 + 2 * strcmp(answer{{1}}{{1}}, 'n_con')));
        end""")


def test_a_cheap_constraint_may_be_empty_complex_or_of_mixed_classes(octave):
    octave.run(f"""{START}
        function c = mixed(x), c = 0.4; if x(2) > 0.7, c = int8(-1); end, end
        out = study(@sum, 'cheap_constraints', {{@(x) deal([], []), @(x) sqrt(x(1) - 0.6) - 1, @mixed}});
        assert(out.nfev == 3 && all(all(out.history.x >= [0.6, 0.7])));""")


def test_columns_of_y0_that_were_objectives_are_read_again_with_the_paid_run(octave):
    octave.run(f"""{START}
        x0 = [0.1 0.1; 0.9 0.2]; fun = @(x) [x(:, 1), 1 - x(:, 1)];
        go = @(varargin) study(fun, 'x0', x0, 'y0', fun(x0), 'journal', 'run.jsonl', varargin{{:}});
        raises(go, 'egopy:badOutputs', 'n_obj');
        egopy.internal.connection('close');
        [x, ~, first] = egopy.last_run(); assert(isempty(x));
        raises(go, 'egopy:badInput', 'n_obj');
        out = go('n_obj', 2);
        ok = strcmp(out.history.status, 'ok');
        assert({{out.outputs, out.nfev, nnz(ok)}}, {{{{'f1'; 'f2'}}, 3, 5}});
        assert(out.history.y(ok, :), fun(out.history.x(ok, :)));
        assert(ok(out.history.id == first.history.id(strcmp(first.history.status, 'unread'))));""")


def test_output_functions_take_further_inputs_or_the_state(octave):
    output = octave.run(f"""{START}
        function stop = halt(x, values, state, varargin), stop = values.funccount >= 2; end
        function stop = show(out, state), printf('%s %d;', state, out.nfev); stop = false; end
        study(@sum, 'callback', {{@halt, @show}});""")
    assert "initial 0;iteration 1;iteration 2;done 2;" in output
