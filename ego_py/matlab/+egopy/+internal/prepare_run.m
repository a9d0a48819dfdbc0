function [study, run] = prepare_run(fun, inputs)
%PREPARE_RUN Check the arguments of EGOPY.MINIMIZE, before any evaluation is paid for.
%   STUDY takes the options that are Python's. RUN holds those about calling FUN.

goes_on = isa(inputs{1}, 'egopy.Optimizer');
if goes_on
    study = inputs{1}.study;
    options = egopy.internal.study_options(inputs(2:end));
    require_same_journal(study, options);
else
    [variables, options] = egopy.internal.read_problem(inputs);
end
defaults = struct('display', 'iter', 'callback', {{}}, 'vectorized', false, 'workers', 1, ...
                  'timeout', Inf, 'nargout', [], 'nonlcon', []);
[run, options] = egopy.internal.take_options(options, defaults);
run.fun = as_handle(fun, 'fun');
run = checked(run);
[run.pool, run.workers] = pool_for(run);
sources = {egopy.internal.describe_handle(run.fun)};
if ~isempty(run.nonlcon)
    run.nonlcon = as_handle(run.nonlcon, 'nonlcon');
    sources{2} = egopy.internal.describe_handle(run.nonlcon);
end
fingerprint = egopy.internal.call('fingerprint', sources);
if goes_on
    study.resume(options, fingerprint);
else
    study = egopy.internal.Study(variables, options, fingerprint);
end
about = study.run('describe');
if isempty(about.max_evals)
    error('egopy:badInput', 'Give the budget of evaluations, as in ''max_evals'', 40.');
end
run.batch_size = about.batch_size;
run.takes_level = takes_level(run.fun, about.levels_to_run);
offered = cellfun(@(source) egopy.internal.call('count_outputs', {source}), sources, 'UniformOutput', false);
if about.jac || ~isempty(run.nonlcon)
    run = egopy.internal.as_for_fmincon(run, about, offered);
elseif isempty(run.nargout)
    run.nargout = outputs_to_take(offered{1}, about);
end
end

function require_same_journal(study, options)
earlier = study.setup.options;
if isfield(options, 'journal') && ~(isfield(earlier, 'journal') && isequal(earlier.journal, options.journal))
    error('egopy:badInput', ['A study cannot change its journal. Start a new one with ''x0'', ', ...
                             'out.history.x, ''y0'', out.history.y.']);
end
end

function fun = as_handle(fun, name)
if ischar(fun) || isa(fun, 'string')
    if isempty(which(char(fun)))
        error('egopy:badInput', 'There is no function %s on the path.', char(fun));
    end
    fun = str2func(char(fun));
elseif ~isa(fun, 'function_handle')
    error('egopy:badInput', '%s must be a function handle, but is a %s.', name, class(fun));
end
end

function run = checked(run)
is_flag = @(value) is_number(value, @(flag) flag == 0 || flag == 1);
if is_flag(run.display)
    words = {'off', 'iter'};
    run.display = words{1 + run.display};
end
if isa(run.timeout, 'duration')
    run.timeout = seconds(run.timeout);
end
if ~iscell(run.callback)
    run.callback = {run.callback};
end
run.callback = cellfun(@(given) as_handle(given, 'callback'), run.callback(:).', 'UniformOutput', false);
require(ischar(run.display) && any(strcmp(run.display, {'iter', 'final', 'off', 'none'})), ...
        'display must be ''iter'', ''final'' or ''off''.');
require(is_flag(run.vectorized), 'vectorized must be true or false.');
require(is_number(run.timeout, @(limit) limit > 0), 'timeout must be a number of seconds above 0.');
require(isempty(run.nargout) || is_number(run.nargout, @(n) any(n == 1:3)), 'nargout must be 1, 2 or 3.');
end

function require(condition, message)
if ~condition
    error('egopy:badInput', '%s', message);
end
end

function answer = is_number(value, rule)
answer = (isnumeric(value) || islogical(value)) && isscalar(value) && rule(value);
end

function answer = takes_level(fun, levels_to_run)
% Where only the true level is run, FUN need not take it.
inputs = egopy.internal.count_inputs(fun);
require(levels_to_run < 2 || inputs < 0 || inputs > 1, 'With fidelities, fun is called as fun(x, level).');
answer = levels_to_run > 1 || (levels_to_run == 1 && inputs > 1);
end

function [pool, workers] = pool_for(run)
pool = [];
workers = run.workers;
if isobject(workers)
    pool = workers;
    workers = pool.NumWorkers;
elseif ~is_number(workers, @(n) n >= 1 && n == fix(n) && n < Inf)
    error('egopy:badInput', 'workers must be a parallel pool, or a whole number of at least 1.');
elseif workers > 1 && ~exist('gcp', 'file')
    error('egopy:noPool', ['workers needs MATLAB''s Parallel Computing Toolbox. Without it, evaluate ', ...
                           'batches yourself with ''batch_size'' and ''vectorized''.']);
elseif workers > 1
    pool = gcp('nocreate');
    if isempty(pool)
        pool = parpool(workers);
    end
    if pool.NumWorkers < workers
        error('egopy:noPool', 'workers is %d, but the current pool has %d.', workers, pool.NumWorkers);
    end
end
if isempty(pool) && isfinite(run.timeout)
    error('egopy:badInput', ['MATLAB can cancel an evaluation only on a pool, so timeout needs ', ...
                             '''workers'', gcp.']);
elseif ~isempty(pool) && run.vectorized
    error('egopy:badInput', 'Choose between vectorized and workers.');
end
end

function count = outputs_to_take(offered, about)
require(~isempty(offered) || ~(about.constrained || about.counts_constraints), ...
        ['The source of fun does not show how many outputs it has. Give ''nargout'', 2 if it returns ', ...
         'constraints as a second output, 3 if it returns user data too, and 1 otherwise.']);
% With named variables a second output holds constraints, as for BAYESOPT.
if about.constrained || (about.named && about.counts_constraints)
    count = max(1, min(offered, 3));
elseif isempty(offered) || offered < 2
    count = 1;
else
    require(~about.counts_constraints, ...
            ['fun has a second output. If that holds constraints, give their number as ''n_con''. ', ...
             'If it is the gradient, give ''jac'', true. Otherwise give ''nargout'', 1.']);
    % BAYESOPT's user data come third, after empty constraints.
    count = 1 + 2 * (about.named && offered > 2);
end
end
