function result = cross_validate(varargin)
%CROSS_VALIDATE Leave-one-out cross-validation of a kriging model.
%   RESULT = EGOPY.CROSS_VALIDATE(MODEL)
%
%   RESULT has mean, errors, sd and residuals, each n-by-1, and q2, which is 1 for a perfect model.
%
%   For a study's model, or one from EGOPY.FIT_SURROGATE, there is a column for each output. RESULT then
%   also has rmse, the error to expect at a new design; rmse_range and q2_range, each with the least
%   value above the most; unexplored, the share of the space that lies in gaps between the runs; and
%   message, which says all this in words. If it gives ranges, go by them. A program that decides
%   whether to trust the model should read the least value of q2_range.
%
%   See also EGOPY.KRIGING_FIT.

result = egopy.internal.ported('cross_validate', varargin{:});
end
