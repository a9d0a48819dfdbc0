function run = as_for_fmincon(run, about, offered)
%AS_FOR_FMINCON Make RUN.FUN one function that gives the values and gradients of FUN and NONLCON.
%   OFFERED has the number of outputs of each, or [] where that is not known. outcomes.py reads the struct.

if run.vectorized
    error('egopy:badInput', 'jac and nonlcon take one point at a time, so they do not go with vectorized.');
end
counts = [1 + about.jac, 0];
if about.jac && any(offered{1} < 2)
    error('egopy:badInput', 'With jac, fun must return its gradient as a second output: [f, g] = fun(x).');
end
if ~about.jac && ~isequal(run.nargout, 1) && (~isempty(run.nargout) || any(offered{1} > 1))
    error('egopy:badInput', ['fun has a second output. With nonlcon, all constraints must come from ', ...
                             'there. If it is the gradient, give ''jac'', true. ', ...
                             'Otherwise give ''nargout'', 1.']);
end
nonlcon = run.nonlcon;
if ~isempty(nonlcon)
    % Where the source does not say, it is taken to have the outputs that FMINCON would ask for.
    most = min([offered{2}, 4]);
    counts(2) = max(1, min(most, 2 + 2 * (about.jac && most > 2)));
    if run.takes_level && egopy.internal.count_inputs(nonlcon) == 1
        nonlcon = @(x, level) nonlcon(x);
    end
end
fun = run.fun;
run.fun = @(x, varargin) egopy.internal.call_as_fmincon(fun, nonlcon, counts, x, varargin{:});
run.nargout = 1;
end
