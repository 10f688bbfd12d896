// Gives its input back CYCLES later, or at once if that is 0.
`default_nettype none

module ucurve_delay #(
    parameter BITS = 1,
    parameter CYCLES = 1
) (
    input  wire            clk,
    input  wire [BITS-1:0] in,
    output wire [BITS-1:0] out
);
    generate
        if (CYCLES == 0) begin : direct
            assign out = in;
            wire unused = clk;
        end else begin : delayed
            reg  [CYCLES*BITS-1:0]     stages = 0;
            wire [(CYCLES+1)*BITS-1:0] line = {stages, in};
            always @(posedge clk) stages <= line[CYCLES*BITS-1:0];
            assign out = line[CYCLES*BITS +: BITS];
        end
    endgenerate
endmodule

`default_nettype wire
