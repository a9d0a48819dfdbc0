function checks = objectives()
%OBJECTIVES The forms that an objective may take, and the ways in which it may fail.

checks = localfunctions();
end

function every_form_gives_the_same_run()
bowl = @egopy.internal.checks.bowl;
limits = @(x) [0.5 - x(:, 1), x(:, 2) - 0.9];
pair = @with_constraints;
run = @(varargin) egopy.internal.checks.quiet_run(varargin{:}, 'max_evals', 6, 'batch_size', 3);
plain = run(@(x) [bowl(x), limits(x)], 'n_con', 2);
others = [run(@(x) [bowl(x); limits(x).'], 'n_con', 2)
          run(@(x) struct('Fval', bowl(x), 'Ineq', limits(x)), 'n_con', 2)
          run(@with_constraints, 'n_con', 2)
          run(@(x) with_constraints(x), 'n_con', 2)
          run(@(x) pair(x), 'n_con', 2)
          run(@(x) in_one_row(x), 'n_con', 2)
          run(@(x) deal(bowl(x), limits(x)), 'n_con', 2)
          run(@(x) [bowl(x), limits(x)], 'n_con', 2, 'vectorized', true)
          run(@with_constraints, 'n_con', 2, 'vectorized', true)
          run(@(x) struct('Fval', bowl(x).', 'Ineq', limits(x)), 'n_con', 2, 'vectorized', true)];
for i = 1:numel(others)
    assert(isequal(others(i).history.y, plain.history.y), 'Form %d differs.', i);
end
indexed = run(@(x) x([2, 1]), 'n_con', 1);
assert(isequal(indexed.history.y, fliplr(indexed.history.x)));
end

function [f, g] = with_constraints(x)
f = egopy.internal.checks.bowl(x);
g = [0.5 - x(:, 1), x(:, 2) - 0.9];
end

function y = in_one_row(x)
[f, g] = with_constraints(x);
y = [f, g];
end

function s = fails_at_first(x, calls)
calls('count') = calls('count') + 1;
assert(calls('count') > 2, 'not yet');
s = struct('Fval', sum(x), 'Ineq', [0.5 - x(1); -1]);
end

function surrogateopt_objectives_need_no_count_of_constraints()
[folder, cleanup] = egopy.internal.checks.scratch_folder(); %#ok<ASGLU>
for journal = {[], fullfile(folder, 'run.jsonl')}
    calls = containers.Map('count', 0);
    run = @() egopy.internal.checks.quiet_run(@(x) fails_at_first(x, calls), 'journal', journal{1});
    out = run();
    assert(calls('count') == 8 && isequal(size(out.history.y), [8, 3]) && out.x(1) >= 0.5);
    assert(isequal(out.history.status(2:3), {'failed'; 'ok'}));
end
again = run();
assert(calls('count') == 8 && isequaln(again.history.y, out.history.y));
end

function a_search_for_feasibility_needs_no_fval()
out = egopy.internal.checks.quiet_run(@(x) struct('Ineq', 0.7 - x(1)));
assert(out.feasible && out.x(1) >= 0.7);
end

function other_fields_are_kept_as_extras()
fun = @(x) struct('Fval', x(1), 'twice', 2 * x(1), 'grid', magic(3), 'note', 'fine', 'map', containers.Map());
out = egopy.internal.checks.quiet_run(fun, 'max_evals', 2);
extras = out.history.extras;
assert(isequal(extras.twice, 2 * out.history.y) && isequal(extras.grid{2}, magic(3)));
assert(isequal(extras.note, {'fine'; 'fine'}) && strcmp(extras.map{1}, '<containers.Map>'));
end

function outputs_may_have_names_and_limits()
outputs = struct('mass', 'minimize', 'stress', struct('at_most', 250));
fun = @(x) struct('stress', 400 - 300 * x(1), 'mass', x(1));
out = egopy.internal.checks.quiet_run(fun, 'outputs', outputs);
assert(isequal(out.outputs, {'mass'; 'stress'}) && out.y(2) <= 250 && out.fun == out.x(1));
out = egopy.internal.checks.quiet_run(@(x) [x(2), x(1) - 0.4], 'n_eq', 1, 'eq_tolerance', 0.15);
assert(out.feasible && abs(out.x(1) - 0.4) <= 0.15);
end

function y = unreliable(x)
faults = {@() egopy.internal.checks.throws('my:solver', 'it diverged: 100%'), @() NaN, @() -Inf, ...
          @() sqrt(-1), @() [1, 2, 3], @() 'no'};
y = sum(x);
if x(1) > 0
    y = faults{round(10 * x(1))}();
end
end

function failures_are_recorded_and_never_best()
out = egopy.internal.checks.quiet_run(@unreliable, 'max_evals', 7, 'baseline', [(0:6).' / 10, ones(7, 1)]);
assert(isequal(out.history.status, [{'ok'}; repmat({'failed'}, 6, 1)]) && out.fun == 1);
assert(strncmp(out.history.reason{2}, 'it diverged: 100%', 17));
end

function an_aborted_simulation_is_no_failure()
fun = @(x) egopy.internal.checks.throws('Simulink:Commands:SimAborted', 'aborted');
run = @() egopy.internal.checks.quiet_run(fun);
egopy.internal.checks.raises(run, 'Simulink:Commands:SimAborted', 'aborted');
[~, ~, out] = egopy.last_run();
assert(out.nfev == 0 && out.pending.id == 1);
end

function a_function_that_always_fails_stops_early()
lastwarn('');
fun = @(x) egopy.internal.checks.throws('my:solver', 'no licence');
out = egopy.internal.checks.quiet_run(fun, 'max_evals', 100);
assert(out.nfev < 20 && ~out.success && isempty(out.x) && ~isempty(strfind(lastwarn(), 'no licence')));
end

function a_wrong_count_stops_the_run_and_keeps_the_values()
fun = @(x) [7, -8];
run = @() egopy.internal.checks.quiet_run(fun, 'n_con', 2);
egopy.internal.checks.raises(run, 'egopy:badOutputs', '(3,)');
[~, ~, out, optimizer] = egopy.last_run();
assert(isequal(out.unread{1}.outputs, {[7, -8]}));
[~, ~, out] = egopy.minimize(fun, optimizer, 'n_con', 1, 'max_evals', 1);
assert(isequal([out.history.id, out.history.y], [1, 7, -8]));
run = @() egopy.internal.checks.quiet_run(@(x) struct('Fval', 1, 'Ineq', 1), 'n_con', 0);
egopy.internal.checks.raises(run, 'egopy:badOutputs', 'n_con');
run = @() egopy.internal.checks.quiet_run(@(x) x.', 'n_obj', 2, 'batch_size', 3, 'vectorized', true);
egopy.internal.checks.raises(run, 'egopy:badOutputs', 'a row for each');
run = @() egopy.internal.checks.quiet_run(@(x) struct('mass', 1), 'outputs', {'mass'}, 'batch_size', 3, ...
                                          'vectorized', true);
egopy.internal.checks.raises(run, 'egopy:badOutputs', 'mass must have a row for each');
end

function a_second_output_is_never_dropped_unasked()
run = @(varargin) egopy.internal.checks.quiet_run(varargin{:}, 'max_evals', 1);
for fun = {@with_constraints, @(x) with_constraints(x), @(x) residue(x, 0.5)}
    egopy.internal.checks.raises(@() run(fun{1}), 'egopy:badInput', '''nargout'', 1');
    assert(isscalar(getfield(run(fun{1}, 'nargout', 1), 'y')));
end
assert(isscalar(getfield(run(@(x) max(x)), 'y')));
end

function [f, g, data] = residue(x, least)
% MATLAB has a function of this name too.
f = x(1);
g = least - x(1);
data = 'kept';
end

function a_local_function_keeps_its_constraints_and_user_data()
least = 0.5;
[x, ~, out] = egopy.minimize(@(x) residue(x.a, least), struct('a', [0, 1]), 'max_evals', 5, 'seed', 1);
assert(x.a >= least && isequal(out.history.y(:, 2), least - out.history.x.a));
assert(all(strcmp(out.history.extras.user_data, 'kept')));
out = egopy.internal.checks.quiet_run(@(x) residue(x, least), 'n_con', 1, 'max_evals', 1);
assert(isequal(out.history.extras.user_data, {'kept'}));
end

function varargout = any_number(x)
varargout = {x(1), 0.5 - x(1)};
varargout = varargout(1:nargout);
end

function hidden_outputs_are_asked_about()
run = @(varargin) egopy.internal.checks.quiet_run(@any_number, 'max_evals', 1, varargin{:});
for declared = {{}, {'n_con', 1}}
    egopy.internal.checks.raises(@() run(declared{1}{:}), 'egopy:badInput', '''nargout'', 2');
    assert(numel(getfield(run(declared{1}{:}, 'nargout', 2), 'y')) == 2);
end
end

function s = with_gaps(x)
s = struct('Fval', 1 + x(1), 'Ineq', [0.5 - x(1), -1]);
if x(2) == 0
    s = rmfield(s, 'Fval');
elseif x(2) == 1
    s = rmfield(s, 'Ineq');
end
end

function a_missing_field_never_makes_the_best_run()
for baseline = {[0.9, 0; 0.6, 0.5; 0.8, 0], [0, 1; 0.6, 0.5; 0.1, 1]}
    out = egopy.internal.checks.quiet_run(@with_gaps, 'baseline', baseline{1}, 'max_evals', 3);
    assert(isequal(out.x, [0.6, 0.5]) && out.feasible);
end
end

function no_field_of_surrogateopt_is_misread()
raises = @egopy.internal.checks.raises;
run = @egopy.internal.checks.quiet_run;
raises(@() run(@(x) struct('Fval', x(1), 'ineq', 1)), 'egopy:badOutputs', 'spelt Ineq');
raises(@() run(@(x) struct('Fval', x(1), 'Eq', x(2) - 0.5)), 'egopy:badOutputs', 'eq_tolerance');
raises(@() run(@(x) struct('Fval', x(1), 'Ineq', x), 'n_con', 1, 'n_eq', 1, 'eq_tolerance', 1), ...
       'egopy:badOutputs', 'Eq has size 0');
end
