// A ROM for caliptra_engine.sv that reads program.mem as the simulation starts, so that one build
// runs any program.
module ecc_pm_sequencer #(
    parameter ADDR_WIDTH = 12,
    parameter DATA_WIDTH = 18
) (
    input  logic                  clka,
    input  logic                  reset_n,
    input  logic                  zeroize,
    input  logic                  ena,
    input  logic [ADDR_WIDTH-1:0] addra,
    output logic [DATA_WIDTH-1:0] douta
);
    logic [DATA_WIDTH-1:0] words[2**ADDR_WIDTH];

    initial $readmemh("program.mem", words);

    always_ff @(posedge clka or negedge reset_n) begin
        if (!reset_n) douta <= 0;
        else if (zeroize) douta <= 0;
        else if (ena) douta <= words[addra];
    end
endmodule
